#include "bus/alerts.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "definitions/alert_kinds.hpp"

namespace waybill::bus {
namespace {

constexpr const char* document_kind = "alert";
// The newest alert may be forgotten before older ones, and its id must not come again.
constexpr const char* counter_kind = "alert-counter";
constexpr size_t longest_text = 2 * kib;

Alert alert_of(const json::object& stored) {
  const auto span = [&](Bytes key) { return Duration(stored.at(key).to_number<int64_t>()); };
  Alert alert{.id = stored.at("id").to_number<uint64_t>(),
              .kind = std::string(text_at(stored, "kind")),
              .subject = std::string(text_at(stored, "subject")),
              .text = std::string(text_at(stored, "text")),
              .raised = Time(span("raised_at")),
              .count = stored.at("count").to_number<uint64_t>()};
  if (!stored.at("resolved_at").is_null()) {
    alert.resolved = Time(span("resolved_at"));
  }
  if (stored.contains("quiet")) {
    alert.quiet = span("quiet");
  }
  alert.is_adopted = stored.contains("from_adapter");
  return alert;
}

}  // namespace

json::object Alert::to_json() const {
  json::object described{
      {"id", id},
      {"kind", kind},
      {"severity", definitions::alert_kind(kind).severity_name()},
      {"subject", subject},
      {"text", text},
      {"state", resolved ? "resolved" : "open"},
      {"raised_at", milliseconds_of(raised)},
      {"resolved_at", resolved ? json::value(milliseconds_of(*resolved)) : json::value()},
      {"count", count},
      {"help", definitions::help_for(kind)}};
  if (is_adopted) {
    described["from_adapter"] = true;
  }
  return described;
}

Alerts::Alerts(const storage::Environment& environment, engine::Engine& engine)
    : catalog_(environment.catalog),
      context_(engine.context()),
      quiet_timer_(environment.clock, [this] { resolve_quiet_ones(); }) {}

Alerts::~Alerts() = default;

Result<> Alerts::restore() {
  WAYBILL_TRY(catalog_.for_each(document_kind, [&](Bytes /*key*/, Bytes body) {
    const Alert stored = alert_of(parse_own_json(body).as_object());
    Alert& alert = all_[stored.id] = stored;
    alert.resolved ? resolved_.push_back(alert.id) : note_open(alert);
    return Result<>();
  }));
  std::ranges::sort(resolved_, {}, [&](uint64_t id) { return std::pair(all_[id].resolved, id); });
  return catalog_.for_each(counter_kind, [&](Bytes /*key*/, Bytes body) {
    last_id_ = parse_number<uint64_t>(body).value_or(0);
    return Result<>();
  });
}

void Alerts::raise(Bytes kind, Bytes subject, const std::function<std::string()>& describe,
                   std::optional<Duration> quiet) {
  if (Alert* open = find_open(kind, subject)) {
    ++open->count;
    open->last_raised = context_.clock.uptime();
    return;
  }
  if (has_room_for(kind)) {
    add({.kind = std::string(kind),
         .subject = std::string(subject),
         .text = describe(),
         .raised = context_.clock.now(),
         .quiet = quiet});
  }
}

void Alerts::adopt(Alert alert) {
  if (Alert* open = find_open(alert.kind, alert.subject)) {
    open->count = open->is_adopted && !alert.resolved ? alert.count : open->count;
  } else if (has_room_for(alert.kind)) {
    alert.is_adopted = true;
    const auto resolved = std::exchange(alert.resolved, std::nullopt);
    Alert& added = add(std::move(alert));
    if (resolved) {
      close(added, *resolved);
    }
  }
}

void Alerts::disown(Bytes kind, Bytes subject) {
  if (Alert* alert = find_open(kind, subject); alert != nullptr && alert->is_adopted) {
    close(*alert, context_.clock.now());
  }
}

bool Alerts::has_room_for(Bytes kind) {
  if (all_.size() - resolved_.size() < most_open || kind == alert::too_many) {
    return true;
  }
  const auto say = [] {
    return fmt::format("{} alerts are open, and no more are kept", most_open);
  };
  raise(alert::too_many, {}, say, 10min);
  return false;
}

Alert& Alerts::add(Alert alert) {
  alert.id = ++last_id_;
  alert.text.resize(cut_between_characters(alert.text, longest_text).size());
  Alert& added = all_[last_id_] = std::move(alert);
  note_open(added);
  store(added);
  context_.define({counter_kind, "", std::to_string(added.id)});
  log_warning("alert {} raised, {} '{}': {}", added.id, added.kind, added.subject, added.text);
  return added;
}

void Alerts::resolve(Bytes kind, Bytes subject) {
  if (Alert* alert = find_open(kind, subject)) {
    close(*alert, context_.clock.now());
  }
}

void Alerts::close(Alert& alert, Time when) {
  open_[alert.kind].erase(alert.subject);
  alert.resolved = when;
  store(alert);
  log_info("alert {} resolved, {} '{}'", alert.id, alert.kind, alert.subject);
  resolved_.push_back(alert.id);
  if (resolved_.size() > kept_resolved) {
    context_.define({document_kind, std::to_string(resolved_.front()), std::nullopt});
    all_.erase(resolved_.front());
    resolved_.pop_front();
  }
}

std::vector<std::string> Alerts::subjects_of(Bytes kind) const {
  std::vector<std::string> subjects;
  if (const auto found = open_.find(kind); found != open_.end()) {
    for (const auto& [subject, alert] : found->second) {
      if (!alert->is_adopted) {
        subjects.push_back(subject);
      }
    }
  }
  return subjects;
}

Alert* Alerts::find_open(Bytes kind, Bytes subject) const {
  const auto found = open_.find(kind);
  return found != open_.end() ? find_in(found->second, subject) : nullptr;
}

void Alerts::note_open(Alert& alert) {
  open_[alert.kind][alert.subject] = &alert;
  alert.last_raised = context_.clock.uptime();
  if (alert.quiet) {
    quiet_timer_.start_within(*alert.quiet);
  }
}

void Alerts::store(const Alert& alert) {
  ++version_;
  json::object stored = alert.to_json();
  if (alert.quiet) {
    stored["quiet"] = alert.quiet->count();
  }
  context_.define({document_kind, std::to_string(alert.id), serialize_json(stored)});
}

void Alerts::resolve_quiet_ones() {
  std::vector<const Alert*> quiet;
  for (const auto& [id, alert] : all_) {
    if (alert.resolved || !alert.quiet) {
      continue;
    }
    const Duration left = alert.last_raised + *alert.quiet - context_.clock.uptime();
    left > 0ms ? quiet_timer_.start_within(left) : quiet.push_back(&alert);
  }
  for (const Alert* alert : quiet) {
    resolve(alert->kind, alert->subject);
  }
}

}  // namespace waybill::bus
