// What an operator should hear of. An alert fires once for its kind and subject, and stays open,
// across restarts too, until it is resolved. Whatever notices an event raises its alert here, and
// at a hub alerting::Sentry does so for the problems of the status. The engine's thread only.
#pragma once

#include <deque>

#include "definitions/json.hpp"
#include "engine/engine.hpp"

namespace waybill::bus {

namespace alert {
// The subject of each is a system's address or a route's queue; of a storm, perhaps a user's name.
inline constexpr Bytes unreachable = "recipient-unreachable";  // and its stages are spent
inline constexpr Bytes parked = "messages-parked";
inline constexpr Bytes duplicate_storm = "duplicate-storm";
inline constexpr Bytes identical_storm = "identical-messages";
inline constexpr Bytes command_failed = "command-failed";
inline constexpr Bytes rival_adapters = "rival-adapters";
// These two are the sentry's, and yet no problem of the status stands for them.
inline constexpr Bytes queue_growing = "queue-growing";
inline constexpr Bytes receiver_failing = "receiver-failing";
// It stands for those that found no room, and has no subject.
inline constexpr Bytes too_many = "too-many-alerts";
}  // namespace alert

struct Alert {
  json::object to_json() const;

  uint64_t id = 0;
  std::string kind;
  std::string subject;
  std::string text;
  Time raised;
  std::optional<Time> resolved;
  uint64_t count = 1;
  std::optional<Duration> quiet;
  Duration last_raised{};  // an uptime
  bool is_adopted = false;
};

class Alerts {
 public:
  static constexpr size_t most_open = 5000;
  static constexpr size_t kept_resolved = 1000;

  Alerts(const storage::Environment& environment, engine::Engine& engine);
  ~Alerts();

  // At start-up: it blocks.
  Result<> restore();

  // While it is open, raising it again only counts, in memory. So that is cheap, and `describe` is
  // not called. With a `quiet` time, it resolves itself once it has not been raised for that long.
  void raise(Bytes kind, Bytes subject, const std::function<std::string()>& describe,
             std::optional<Duration> quiet = {});
  // It need not be open.
  void resolve(Bytes kind, Bytes subject);
  // One of an adapter's, open or resolved, with its own times and count. Only disown() is meant to
  // resolve it, and neither touches an alert of the hub's own.
  void adopt(Alert alert);
  void disown(Bytes kind, Bytes subject);
  bool is_open(Bytes kind, Bytes subject) const { return find_open(kind, subject) != nullptr; }
  // Null unless it is open.
  const Alert* find(Bytes kind, Bytes subject) const { return find_open(kind, subject); }
  // The subjects of the open ones that are not adopted.
  std::vector<std::string> subjects_of(Bytes kind) const;

  // Open and resolved, by id, which grows with time.
  const std::map<uint64_t, Alert>& all() const { return all_; }
  uint64_t last_id() const { return last_id_; }
  // Another whenever one has fired or been resolved.
  uint64_t version() const { return version_; }

 private:
  Alert* find_open(Bytes kind, Bytes subject) const;
  bool has_room_for(Bytes kind);
  Alert& add(Alert alert);
  void close(Alert& alert, Time when);
  void note_open(Alert& alert);
  void store(const Alert& alert);
  void resolve_quiet_ones();

  storage::Catalog& catalog_;
  engine::Context& context_;
  std::map<uint64_t, Alert> all_;
  TextMap<TextMap<Alert*>> open_;  // by kind and subject
  std::deque<uint64_t> resolved_;  // in the order in which they were
  uint64_t last_id_ = 0;
  uint64_t version_ = 0;
  Timer quiet_timer_;
};

}  // namespace waybill::bus
