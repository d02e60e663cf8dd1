// A browser's session is kept as a token whose name marks it, so it is stored hashed and goes with
// its user as tokens do. It stands in for no password. Any thread.
#pragma once

#include "engine/user.hpp"

namespace waybill::engine {

inline constexpr Bytes session_mark = "\x01session ";

inline bool is_session(const Token& token) {
  return token.name.starts_with(session_mark);
}

}  // namespace waybill::engine
