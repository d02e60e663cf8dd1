// One run from start to end: set up, send and receive for the measured window, verify, tear down.
#pragma once

#include <optional>

#include "generator/connections.hpp"
#include "generator/report.hpp"

namespace bench {

class Run {
 public:
  Run(const Options& options, Report& report);

  // Returns whether everything was verified.
  bool execute();

 private:
  void hold_idle();
  void for_each_queue(void (Client::*action)(uint64_t));
  void open_clients();
  void measure();
  void measure_until_crash();
  uint64_t publish(Client& client, uint64_t quota);
  uint64_t due_ns(uint64_t producer, uint64_t sequence) const;
  Snapshot snapshot() const;
  void report_counts();
  void tear_down();

  const Options& options_;
  Report& report_;
  Ledger ledger_;
  MemoryWatch memory_;
  Connections connections_;
  Clients producers_;
  Clients consumers_;
  std::optional<Snapshot> from_;
  std::optional<Snapshot> to_;
  uint64_t began_ns_ = clock_ns();
  uint64_t start_ns_ = 0;  // of sending
  uint64_t planned_ = 0;   // messages to send, or 0 if only time ends the run
};

}  // namespace bench
