// `waybill backup` and `waybill schedules`. One thread.
#pragma once

#include "remote/commands.hpp"

namespace waybill::remote {

struct ScheduleChoice {
  std::string name;
  bool no_wait = false;
};

Result<> back_up(const Options& options, const std::string& file);
Result<> list_schedules(const Options& options);
Result<> run_schedule(const Options& options, const ScheduleChoice& choice);

}  // namespace waybill::remote
