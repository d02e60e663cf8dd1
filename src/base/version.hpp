// The release that this executable is. Any thread.
#pragma once

#include <string_view>

namespace waybill {

std::string_view version();

}  // namespace waybill
