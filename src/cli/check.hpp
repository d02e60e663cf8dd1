// `waybill check`: verifies a data folder that no broker is using. The process's first thread.
#pragma once

#include <filesystem>

#include "base/error.hpp"

namespace waybill::cli {

// Prints what is damaged, and fails if anything is.
Result<> check(const std::filesystem::path& data);

}  // namespace waybill::cli
