// The broker's own process, as the operating system has it. Any thread, unless a function says when
// to call it.
#pragma once

#include "api/server.hpp"

namespace waybill::cli {

// Sets up the allocator, limits and signals for serving.
void prepare_process();
// After that, and before any thread starts, for an adapter: freed memory goes back to the system at
// once.
void prefer_little_memory();
// Gives back the free heap, and the pages of code. What runs again is mapped again, from the cache.
void release_unused_memory();

api::NodeFacts::Usage measure_process();

// Ask at the start: once the file has been replaced, the system no longer gives its path.
std::string own_executable();
// Becomes that program, under the same process id. It returns only if it cannot.
Result<> replace_process(std::vector<std::string> command);

// Ends the process at once, for when a thread may never return.
[[noreturn]] void exit_with(const Result<>& result);

// Without its domain.
std::string host_name();
// "waybill@HOST"
std::string node_name();

}  // namespace waybill::cli
