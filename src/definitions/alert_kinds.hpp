// Every kind of alert: what it is called, what to do about it, and when it fires. docs/alerts.md
// has a section for each. Any thread.
#pragma once

#include <span>

#include "base/bytes.hpp"
#include "base/clock.hpp"
#include "base/error.hpp"

namespace waybill::definitions {

enum class Language : uint8_t { en, ru };

struct Phrase {
  Bytes in(Language language) const { return language == Language::ru ? ru : en; }

  Bytes en;
  Bytes ru;
};

// How long a problem must last for its alert to fire, and be gone for that to be resolved.
struct AlertTimes {
  Duration after{};
  Duration calm{};
};

struct AlertKind {
  enum class Severity : uint8_t { warning, critical };

  Bytes severity_name() const { return severity == Severity::critical ? "critical" : "warning"; }

  Bytes name;
  Severity severity;
  // Nothing if whatever notices the trouble raises the alert itself.
  std::optional<AlertTimes> times;
  Phrase title;
  Phrase advice;
};

std::span<const AlertKind> alert_kinds();
// Null for one that only a later version knows, as an adapter may have.
const AlertKind* find_alert_kind(Bytes name);
Result<> check_alert_kind(Bytes name);
// An unknown one is a warning, and its name is its title, so the result may refer to `name`.
AlertKind alert_kind(Bytes name);

// The section of the manual that says what to do.
std::string help_for(Bytes kind);

}  // namespace waybill::definitions
