#include "base/version.hpp"

namespace waybill {

std::string_view version() {
  return WAYBILL_VERSION;
}

}  // namespace waybill
