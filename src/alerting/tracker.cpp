#include "alerting/tracker.hpp"

namespace waybill::alerting {
namespace {

// Each is a line in the log and a change of the catalog.
constexpr size_t changes_a_turn = 100;

// The status shows only the first of each pair while both hold.
constexpr auto eclipses = std::to_array<std::pair<Bytes, Bytes>>({
    {"disk-full", "disk-filling"},
    {"adapter-disk-full", "adapter-disk-filling"},
    {"certificate-expired", "certificate-expiring"},
    {"publication-down", "system-down"},
    {"publication-down", "delivery-failing"},
    {"system-down", "delivery-failing"},
    {"journal-down", "journal-full"},
});

}  // namespace

bool Tracker::settle(const Findings& findings, const Times& times) {
  return raise_lasting(findings, times) && resolve_gone(findings, times);
}

bool Tracker::raise_lasting(const Findings& findings, const Times& times) {
  std::erase_if(first_seen_,
                [&](const auto& one) { return !findings.problems.contains(one.first); });
  size_t changes = 0;
  for (const auto& [key, text] : findings.problems) {
    const auto rule = times.find(key.first);
    if (rule == times.end() || alerts_.is_open(key.first, key.second)) {
      continue;
    }
    const auto seen = first_seen_.try_emplace(key, clock_.uptime()).first;
    if (clock_.uptime() - seen->second < rule->second.after) {
      continue;
    }
    alerts_.raise(key.first, key.second, [&] { return text; });
    if (!alerts_.is_open(key.first, key.second)) {  // too many are
      break;
    }
    first_seen_.erase(seen);
    if (++changes == changes_a_turn) {
      return false;
    }
  }
  return true;
}

bool Tracker::resolve_gone(const Findings& findings, const Times& times) {
  std::erase_if(courses_, [&](const auto& one) {
    return !alerts_.is_open(one.first.first, one.first.second);
  });
  size_t changes = 0;
  for (const definitions::AlertKind& kind : definitions::alert_kinds()) {
    if (!kind.times) {
      continue;
    }
    const auto rule = times.find(kind.name);
    for (const std::string& subject : alerts_.subjects_of(kind.name)) {
      const AlertKey key{kind.name, subject};
      Course& course = courses_[key];
      if (rule != times.end() && may_go_on(key, findings, course)) {
        course.gone_since.reset();
        continue;
      }
      course.gone_since = course.gone_since.value_or(clock_.uptime());
      if (rule == times.end() || clock_.uptime() - *course.gone_since >= rule->second.calm) {
        alerts_.resolve(kind.name, subject);
        if (++changes == changes_a_turn) {
          return false;
        }
      }
    }
  }
  return true;
}

// Not seeing a problem does not always mean that it is over.
bool Tracker::may_go_on(const AlertKey& key, const Findings& findings, Course& course) {
  const auto& [kind, subject] = key;
  const auto measured = findings.lengths.find(key);
  const uint64_t length = measured != findings.lengths.end() ? measured->second : 0;
  if (findings.problems.contains(key)) {
    course = {.length = length};
    return true;
  }
  const bool is_of_contact = kind == "adapter-offline" || kind.starts_with("node-");
  const bool is_of_a_queue = kind == bus::alert::parked || kind == bus::alert::queue_growing;
  if ((!is_of_contact && findings.unseen.contains(subject)) ||
      (is_of_a_queue && !findings.has_all_queues)) {
    return true;
  }
  for (const auto& [graver, hidden] : eclipses) {
    if (hidden == kind && findings.problems.contains({std::string(graver), subject})) {
      return true;
    }
  }
  // A trend takes minutes to show again after a restart, so a backlog must be seen to shrink.
  course.has_shrunk |= length == 0 || length < course.length.value_or(length);
  course.length = length;
  return !course.has_shrunk;
}

}  // namespace waybill::alerting
