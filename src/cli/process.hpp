// The broker's own process, as the operating system has it.
#pragma once

#include "api/server.hpp"

namespace waybill::cli {

// Sets up the allocator, limits and signals for serving.
void prepare_process();

api::NodeFacts::Usage measure_process();

// Without its domain.
std::string host_name();
// "waybill@HOST"
std::string node_name();

}  // namespace waybill::cli
