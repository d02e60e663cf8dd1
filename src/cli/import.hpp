// `waybill cluster import`: a single node's data becomes a new cluster's. The process's first
// thread.
#pragma once

#include "cli/serve.hpp"

namespace waybill::cli {

Result<> import_into_cluster(const ServeOptions& options);

}  // namespace waybill::cli
