// The nodes, as the survey of a route that has survey_node() for it shows them. The engine's thread
// only.
#pragma once

#include "api/call.hpp"
#include "membership/administration.hpp"
#include "operations/status.hpp"

namespace waybill::api {

// This engine's is the first.
std::vector<operations::Node> measure_nodes(Call& call);
// Nothing on a single node.
std::optional<operations::Database> measure_database(Call& call);

// "running", "starting", "moving", "failing" or "unheld".
Bytes state_of(const membership::JournalStatus& journal);

}  // namespace waybill::api
