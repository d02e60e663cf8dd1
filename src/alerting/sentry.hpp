// Looks at the status every few seconds, as the console's tiles do, and has the tracker make alerts
// of it. A look goes in slices, so that others get their turns. The engine's thread only.
#pragma once

#include "alerting/tracker.hpp"
#include "link/roster.hpp"
#include "operations/gateway.hpp"

namespace waybill::alerting {

class Sentry {
 public:
  // `add_more` has a part in each look. The gateway's answers must not outlive this.
  Sentry(bus::Bus& bus, const link::Roster& roster, const operations::Gateway& gateway,
         std::function<void(Findings&)> add_more);

  void follow_definitions();

 private:
  void continue_with(void (Sentry::*step)(), Duration delay = 0ms);
  void look_at_nodes();
  void look_at_queues();
  void look_at_systems();
  void settle();

  void note_problem(Bytes member, Bytes code, const json::object& facts);
  void note_parked(const engine::Queue& queue);
  void note_length(const engine::Queue& queue, std::map<uint64_t, link::Backlog>& before);

  bus::Bus& bus_;
  engine::Context& context_;
  const link::Roster& roster_;
  const operations::Gateway& gateway_;
  const std::function<void(Findings&)> add_more_;
  Tracker tracker_;
  Times times_;
  Duration interval_{};
  std::map<uint64_t, link::Backlog> backlogs_;  // of the long plain queues, by id

  // Of the look at hand.
  Findings findings_;
  std::vector<std::string> systems_left_;
  void (Sentry::*step_)() = nullptr;
  Timer timer_;
};

}  // namespace waybill::alerting
