// The one table of the API's routes: what each is, who may call it, and what answers it. Dispatch,
// authorisation and the OpenAPI description all come from it.
#pragma once

#include <memory>
#include <span>

#include "definitions/kind.hpp"

namespace waybill::api {

class Call;
using CallRef = std::shared_ptr<Call>;

// It answers the call, at once or later, or returns the error to answer it with.
using Handler = Result<> (*)(const CallRef& call);

// What the caller needs in the virtual host that the path names, or else in that of the bus.
enum class Scope : uint8_t {
  anyone,  // not even a login, so the role does not count
  none,
  view,        // rights there, or the monitoring role
  administer,  // rights there, or the administrator role
  use,         // rights there, whatever its role; the handler checks them for each name
};

struct Route {
  Bytes method;
  Bytes path;  // below /api/. A parameter is named as the field that it stands for
  engine::Role role;
  Scope scope;
  Handler handler;
  Bytes summary;
  const definitions::Kind& (*kind)() = nullptr;  // for handlers that serve any kind
};

std::span<const Route> routes();

// It is none of the engine's roles, since it includes no other and no other route takes it.
inline constexpr Bytes viewer_tag = "viewer";
bool admits_viewers(const Route& route);
bool takes_dry_run(const Route& route);

using Parameters = std::map<Bytes, std::string>;

// Nothing unless the segments below /api/ fit the route's path.
std::optional<Parameters> match(const Route& route, std::span<const std::string> segments);
std::vector<Bytes> segments_of(const Route& route);

}  // namespace waybill::api
