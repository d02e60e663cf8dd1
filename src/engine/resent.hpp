// The note on a message that has been sent to its journal more than once. A run that was lost may
// have delivered it before it could store it, so it counts as redelivered. Any thread.
#pragma once

#include "base/bytes.hpp"

namespace waybill::engine {

inline constexpr Bytes resent_annotation = "resent";

}  // namespace waybill::engine
