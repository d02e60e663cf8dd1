// When a schedule is due. Any thread.
#pragma once

#include "base/time_zone.hpp"

namespace waybill::schedules {

// The first time after `after` that is `at` o'clock in that zone, give or take whole periods. So a
// run that takes long, or a restart, shifts no later one.
Time next_time(Time after, Duration every, Duration at, const TimeZone& zone);

}  // namespace waybill::schedules
