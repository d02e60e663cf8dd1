// Makes a single node of a cluster's journals, each of which has been unpacked as a data folder. It
// blocks.
#pragma once

#include <filesystem>
#include <span>

#include "base/error.hpp"

namespace waybill::cli {

// The first gets the queues and messages of all, and the others are left spoilt.
Result<> merge_journals(std::span<const std::filesystem::path> journals);

}  // namespace waybill::cli
