// Schedules and backups. The engine's thread only.
#pragma once

#include "api/call.hpp"

namespace waybill::api {

Result<> list_schedules(const CallRef& call);
Result<> run_schedule(const CallRef& call);
Result<> download_backup(const CallRef& call);

void add_to_schedule(Server& server, definitions::Item& item);

// Applies the retention of every journal's trace store, and gives the figures of them all.
void expire_journeys(Server& server, std::function<void(Result<json::object>)> done);
// What that asks each other engine of a cluster, and how it is answered.
inline constexpr Bytes expiry_question = "expire journeys";
void expire_own_journeys(Server& server, std::function<void(net::HttpResponse)> reply);

}  // namespace waybill::api
