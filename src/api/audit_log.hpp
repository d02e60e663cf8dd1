// Who changed what, and from where. It keeps no request's body, so it holds no secret. The engine's
// thread only.
#pragma once

#include "definitions/chronicle.hpp"

namespace waybill::api {

class AuditLog : public definitions::Chronicle {
 public:
  AuditLog(const storage::Environment& environment, engine::Context& context)
      : Chronicle(environment, context, "audit", kept_entries), clock_(environment.clock) {}

  // `version` is that of the definitions which the action made.
  void record(Bytes user, Bytes address, Bytes action, std::optional<uint64_t> version = {}) {
    json::object entry{{"id", newest() + 1},
                       {"timestamp", milliseconds_of(clock_.now())},
                       {"user", user},
                       {"address", address},
                       {"action", action}};
    if (version) {
      entry["version"] = *version;
    }
    append(entry);
  }

 private:
  static constexpr uint64_t kept_entries = 100'000;

  const Clock& clock_;
};

}  // namespace waybill::api
