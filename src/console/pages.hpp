// Serves the web console's files from the executable. The event loop's thread only.
#pragma once

#include "net/http.hpp"

namespace waybill::console {

// `/`, and all below `/console`.
bool is_for_the_console(const net::HttpRequest& request);
// It needs no login, since the files are the same for everybody. With `has_mini_app`, Telegram's
// web client may frame the page `/?telegram`.
void serve(net::HttpCall& http, bool has_mini_app);

}  // namespace waybill::console
