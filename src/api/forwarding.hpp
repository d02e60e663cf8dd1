// Has a call answered by the engines of a cluster that its route's Spread names. The main engine's
// thread only.
#pragma once

#include "api/call.hpp"

namespace waybill::api {

// On a list or a total that lacks what some engines have: "journal 3, node hub-2".
inline constexpr Bytes incomplete_header = "Waybill-Incomplete";

// `run_here` is called, at once or later, if it is the main engine's handler that must answer.
void spread(const CallRef& call, void (*run_here)(const CallRef&));

}  // namespace waybill::api
