#include "alerting/silences.hpp"

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "definitions/alert_kinds.hpp"
#include "definitions/bus_fields.hpp"

namespace waybill::alerting {
namespace {

constexpr const char* silence_document = "silence";
// An old button in a chat must not end a later silence.
constexpr const char* silence_counter = "silence-counter";
constexpr size_t most_silences = 200;
constexpr Duration longest_silence = std::chrono::days(366);
// The time of day may jump, which a timer does not notice.
constexpr Duration expiry_interval = 1min;

}  // namespace

const bus::System* system_behind(const bus::Directory& directory, Bytes subject) {
  const bus::System* whole = directory.find_system(subject);
  return whole != nullptr ? whole : directory.find_system(subject.substr(0, subject.rfind(' ')));
}

json::object Silence::to_json() const {
  return {{"id", id},
          {"kind", kind},
          {"subject", subject},
          {"comment", comment},
          {"user", user},
          {"since", milliseconds_of(since)},
          {"until", milliseconds_of(until)}};
}

Silences::Silences(bus::Bus& bus)
    : bus_(bus),
      context_(bus.engine().context()),
      expiry_timer_(context_.clock, [this] { expire(); }) {}

Result<> Silences::restore(storage::Catalog& catalog) {
  WAYBILL_TRY(catalog.for_each(silence_document, [&](Bytes /*key*/, Bytes body) {
    const json::object stored = parse_own_json(body).as_object();
    const auto text = [&](Bytes key) { return std::string(text_at(stored, key)); };
    const auto time = [&](Bytes key) {
      return Time(Duration(stored.at(key).to_number<int64_t>()));
    };
    const auto id = stored.at("id").to_number<uint64_t>();
    all_[id] = {id,           text("kind"),  text("subject"), text("comment"),
                text("user"), time("since"), time("until")};
    expiry_timer_.start(0ms);
    return Result<>();
  }));
  return catalog.for_each(silence_counter, [&](Bytes /*key*/, Bytes body) {
    last_id_ = parse_number<uint64_t>(body).value_or(0);
    return Result<>();
  });
}

Result<Silence> Silences::add(const json::value& request, Bytes user) {
  Form form(request);
  Silence silence{.kind = form.name("kind", ""),
                  .subject = form.text("subject", ""),
                  .comment = form.name("comment", ""),
                  .user = std::string(user),
                  .since = context_.clock.now()};
  if (!silence.kind.empty()) {
    form.check("kind", definitions::check_alert_kind(silence.kind));
  }
  if (silence.subject.size() > kib) {
    form.complain("subject", "is longer than 1 KiB");
  }
  const std::string span = definitions::read_span(form, "for", "1h", longest_silence);
  WAYBILL_TRY(form.finish(true));
  silence.until = silence.since + parse_duration(span).value();
  for (const auto& [id, other] : all_) {
    if (other.kind == silence.kind && other.subject == silence.subject) {
      remove(id);
      break;
    }
  }
  if (all_.size() >= most_silences) {
    return fail(Errc::precondition_failed, "there may be {} silences at a time", most_silences);
  }
  silence.id = ++last_id_;
  all_[silence.id] = silence;
  context_.define({silence_counter, "", std::to_string(silence.id)});
  context_.define(
      {silence_document, std::to_string(silence.id), serialize_json(silence.to_json())});
  ++version_;
  expire();
  return silence;
}

bool Silences::remove(uint64_t id) {
  if (all_.erase(id) == 0) {
    return false;
  }
  context_.define({silence_document, std::to_string(id), std::nullopt});
  ++version_;
  return true;
}

std::optional<Time> Silences::until(const bus::Alert& alert) const {
  std::optional<Time> last;
  const bus::System* system =
      all_.empty() ? nullptr : system_behind(bus_.directory(), alert.subject);
  for (const auto& [id, one] : all_) {
    if ((one.kind.empty() || one.kind == alert.kind) &&
        (one.subject.empty() || bus::fits(one.subject, alert.subject) ||
         (system != nullptr && system->is_named_by(one.subject)))) {
      last = std::max(last.value_or(one.until), one.until);
    }
  }
  return last;
}

void Silences::expire() {
  for (const uint64_t id : keys_of(all_)) {
    if (const Duration left = all_.at(id).until - context_.clock.now(); left > 0ms) {
      expiry_timer_.start_within(std::min(left, expiry_interval));
    } else if (!context_.stopping) {
      remove(id);
    }
  }
}

}  // namespace waybill::alerting
