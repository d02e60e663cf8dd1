// What `waybill serve` prints once it is ready. The process's first thread.
#pragma once

#include "cli/listeners.hpp"
#include "storage/data_folder.hpp"

namespace waybill::cli {

// Each is a label and its text.
using SummaryLines = std::vector<std::pair<std::string, std::string>>;

// `lines` come between the listeners and the logins.
void print_summary(const Configuration& configuration, const Listeners& listeners,
                   const storage::DataFolder& folder, const SummaryLines& lines, bool dev);

}  // namespace waybill::cli
