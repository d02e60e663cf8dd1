// The one table of the API's routes: what each is, who may call it, and what answers it. Dispatch,
// authorisation and the OpenAPI description all come from it. Any thread may read it.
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

// Which engines of a cluster have a part in an answer.
enum class Reach : uint8_t {
  main,
  queue,   // the handler runs at the home of the queue that the path names
  job,     // likewise, of the job
  holder,  // on each engine, of which those that do not have the thing say 404
  rows,    // on each engine, and their lists are merged
  survey,  // on the main one, with the sum of what the surveyor says on each
};

// Clients are on the fronts and the main engine.
enum class Among : uint8_t { all, journals, clients };

// Those of remote queues. If they are needed, there is no answer while a journal is away.
enum class Counts : uint8_t { unused, wanted, needed };

using Surveyor = json::object (*)(Call& call);

struct Spread {
  Reach reach = Reach::main;
  Among among = Among::all;
  Surveyor survey = nullptr;
  Counts counts = Counts::unused;
  std::array<Bytes, 2> only_with;  // unless one of these flags is set, the main engine suffices
};

Spread spread_of(const Route& route);

using Parameters = std::map<Bytes, std::string>;

// Nothing unless the segments below /api/ fit the route's path.
std::optional<Parameters> match(const Route& route, std::span<const std::string> segments);
std::vector<Bytes> segments_of(const Route& route);

}  // namespace waybill::api
