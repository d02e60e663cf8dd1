// The status and the nodes as metrics, so that monitoring and the console never disagree. Any
// thread.
#pragma once

#include "metrics/exposition.hpp"
#include "operations/status.hpp"

namespace waybill::metrics {

void expose_status(Exposition& out, const operations::Status& status);
void expose_nodes(Exposition& out, std::span<const operations::Node> nodes);
void expose_database(Exposition& out, const operations::Database& database);

}  // namespace waybill::metrics
