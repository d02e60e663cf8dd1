// `waybill restore`: a backup becomes a single node's data, or a new cluster's. The process's first
// thread.
#pragma once

#include "cli/serve.hpp"

namespace waybill::cli {

struct RestoreOptions {
  std::filesystem::path file;
  bool replace = false;
  bool only_check = false;
};

Result<> restore(const ServeOptions& target, const RestoreOptions& options);

}  // namespace waybill::cli
