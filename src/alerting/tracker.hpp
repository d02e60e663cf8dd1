// Turns what each look finds into alerts: a problem must last before its alert fires, and stay away
// before that is resolved. The engine's thread only.
#pragma once

#include <set>

#include "bus/alerts.hpp"
#include "definitions/alert_kinds.hpp"

namespace waybill::alerting {

// The kind, and the subject.
using AlertKey = std::pair<std::string, std::string>;
using Times = std::map<Bytes, definitions::AlertTimes>;

struct Findings {
  std::map<AlertKey, std::string> problems;  // with their texts
  // Subjects that are out of contact, so that nothing else is known of them.
  std::set<std::string> unseen;
  std::map<AlertKey, uint64_t> lengths;  // of backlogs, whether they are a problem now or not
  bool has_all_queues = true;
};

class Tracker {
 public:
  Tracker(bus::Alerts& alerts, const Clock& clock) : alerts_(alerts), clock_(clock) {}

  // It makes only so many changes at a time. Call it again with the same until it returns true.
  bool settle(const Findings& findings, const Times& times);

 private:
  // Of an open alert.
  struct Course {
    std::optional<Duration> gone_since;
    std::optional<uint64_t> length;
    bool has_shrunk = false;
  };

  bool raise_lasting(const Findings& findings, const Times& times);
  bool resolve_gone(const Findings& findings, const Times& times);
  static bool may_go_on(const AlertKey& key, const Findings& findings, Course& course);

  bus::Alerts& alerts_;
  const Clock& clock_;
  std::map<AlertKey, Duration> first_seen_;  // of those that have not fired
  std::map<AlertKey, Course> courses_;
};

}  // namespace waybill::alerting
