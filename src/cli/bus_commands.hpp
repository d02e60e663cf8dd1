// Declares the commands for the bus's systems, routes and alerts. One thread.
#pragma once

#include "cli/command.hpp"

namespace waybill::cli {

// `deleting` is the command `delete`.
void add_bus_commands(const Command& root, const Command& deleting, RemoteCall& call);

}  // namespace waybill::cli
