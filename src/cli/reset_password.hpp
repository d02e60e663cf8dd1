// `waybill reset-password`: the way back in, for whoever has the data folder. The process's first
// thread.
#pragma once

#include "cli/serve.hpp"

namespace waybill::cli {

// Makes the user an administrator with a new random password, and says where that is. In a cluster
// it does so as that node, which must be stopped.
Result<> reset_password(const ServeOptions& options, const std::string& user);

}  // namespace waybill::cli
