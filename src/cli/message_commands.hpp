// The part of the command line that finds messages and deals with them where they are. One thread.
#pragma once

#include "cli/command.hpp"

namespace waybill::cli {

void add_message_commands(const Command& root, RemoteCall& call);

}  // namespace waybill::cli
