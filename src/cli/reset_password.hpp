// `waybill reset-password`: the way back in, for whoever has the data folder.
#pragma once

#include <filesystem>

#include "base/error.hpp"

namespace waybill::cli {

// Makes the user an administrator with a new random password, and says where that is.
Result<> reset_password(const std::filesystem::path& data, const std::string& user);

}  // namespace waybill::cli
