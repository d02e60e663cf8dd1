// The console's logins: a cookie that scripts cannot read, and a header that only this origin's
// scripts can send. The engine's thread only.
#pragma once

#include "engine/engine.hpp"
#include "net/http.hpp"

namespace waybill::api {

inline constexpr Bytes csrf_header = "X-Waybill-CSRF";
// In place of the cookie, for a Mini App: browsers keep none for a page inside another site's.
inline constexpr Bytes session_header = "X-Waybill-Session";

// Nothing unless its cookie names a session that lasts, and its header, if it must have one, fits.
std::optional<engine::Login> find_session(engine::Engine& engine, const net::HttpRequest& request,
                                          bool needs_header = true);
// Those of users who have another password by now. Going back to the old one must not revive them.
void end_outdated_sessions(engine::Users& users);

}  // namespace waybill::api
