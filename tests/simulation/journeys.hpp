// Compares what the trace store says of every message with what the queues hold.
#pragma once

#include "simulation/operator.hpp"

namespace waybill::simulation {

// No job may be under way, and no call to a disk fail. The queues get no turn meanwhile.
//
// A sync that fails takes transient events along, which the store then reports as unreadable.
void check_journeys(fakes::FakeMachine& machine, Operator& browser, bool syncs_fail);

}  // namespace waybill::simulation
