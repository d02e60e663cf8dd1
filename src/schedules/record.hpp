// What is remembered of a schedule's runs. It is in the ledger, so it moves with a cluster's main
// journal. The engine's thread only.
#pragma once

#include "definitions/schedules.hpp"

namespace waybill::schedules {

struct Record {
  struct Run {
    Time started;
    Time finished;
    std::optional<std::string> error;
    json::object figures;
  };

  static Record of(const engine::Context& context, Bytes schedule);
  void save(engine::Context& context, Bytes schedule) const;
  // Of all schedules but these.
  static void forget_others(engine::Context& context, const std::vector<std::string>& schedules);

  // As the API has it.
  json::object to_json() const;

  std::optional<Run> last;
  std::optional<Time> succeeded;      // when the last run that did began
  std::optional<Time> failing_since;  // the first failure after that
};

// Of the schedules that are on, those whose last run failed.
struct Failing {
  std::string schedule;
  bool is_backup;
  Time since;
  std::string cause;
};
std::vector<Failing> failing_schedules(engine::Engine& engine);

}  // namespace waybill::schedules
