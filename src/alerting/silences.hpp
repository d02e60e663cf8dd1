// A silenced alert fires and is listed as any other, but nobody is told of it. The engine's thread
// only.
#pragma once

#include "bus/bus.hpp"

namespace waybill::alerting {

// Null unless the subject is a system's address, perhaps with a connector's name after it.
const bus::System* system_behind(const bus::Directory& directory, Bytes subject);

struct Silence {
  json::object to_json() const;

  uint64_t id = 0;
  std::string kind;     // empty: any
  std::string subject;  // empty: any. It may have `*`, or be "group:NAME"
  std::string comment;
  std::string user;
  Time since;
  Time until;
};

class Silences {
 public:
  explicit Silences(bus::Bus& bus);

  // At start-up: it blocks.
  Result<> restore(storage::Catalog& catalog);

  // From {kind, subject, for, comment}. It takes the place of one with that kind and subject.
  Result<Silence> add(const json::value& request, Bytes user);
  // False if there is none.
  bool remove(uint64_t id);

  const std::map<uint64_t, Silence>& all() const { return all_; }
  // The end of the last that covers it.
  std::optional<Time> until(const bus::Alert& alert) const;
  // Another after each change.
  uint64_t version() const { return version_; }

 private:
  void expire();

  bus::Bus& bus_;
  engine::Context& context_;
  std::map<uint64_t, Silence> all_;
  uint64_t last_id_ = 0;
  uint64_t version_ = 0;
  Timer expiry_timer_;
};

}  // namespace waybill::alerting
