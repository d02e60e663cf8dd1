#include "alerting/addressee.hpp"

#include <ranges>

#include "base/log.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"

namespace waybill::alerting {
namespace {

// While alerts keep coming, a message waits for them up to so many times the receiver's `wait`.
constexpr int longest_gathering = 4;
constexpr Duration first_retry = 1s;
constexpr Duration longest_retry = 2min;
constexpr size_t most_described = 4 * most_named;

}  // namespace

Addressee::Memory Addressee::Memory::read(Bytes stored) {
  const json::value whole = parse_own_json(stored);
  Memory memory{.through = whole.at("through").to_number<uint64_t>()};
  for (const json::value& key : whole.at("open").as_array()) {
    memory.open.emplace(Bytes(key.at(0).as_string()), Bytes(key.at(1).as_string()));
  }
  return memory;
}

Addressee::Addressee(const Surroundings& around, std::string key, Terms terms, Memory memory)
    : around_(around),
      context_(around.bus.engine().context()),
      key_(std::move(key)),
      terms_(std::move(terms)),
      wait_(parse_duration(text_at(terms_.receiver, "wait")).value()),
      systems_(texts_at(terms_.receiver, "systems")),
      memory_(std::move(memory)),
      carrier_(make_carrier()),
      cause_(carrier_ ? "" : carrier_.error().text),
      timer_(context_.clock, [this] { send(); }) {}

Addressee::~Addressee() {
  if (tested_) {
    tested_(fail(Errc::io, "the receiver was changed during the test"));
  }
}

Result<std::unique_ptr<Carrier>> Addressee::make_carrier() const {
  if (const json::value* mail = terms_.receiver.if_contains("mail")) {
    return Carrier::to_mailbox(around_.bus, mail->as_object(), terms_.address);
  }
  if (const json::value* webhook = terms_.receiver.if_contains("webhook")) {
    return Carrier::to_url(around_.bus, webhook->as_object());
  }
  if (!terms_.bot || terms_.bot->token.empty()) {
    return fail(Errc::precondition_failed, "its bot has no token");
  }
  return Carrier::to_chat(around_.bus, *terms_.bot, parse_number<int64_t>(terms_.address).value());
}

json::object Addressee::describe() const {
  const Bytes calm = last_success_ ? "ok" : "unused";
  return {{"address", terms_.address},
          {"state", cause_.empty() ? calm : "failing"},
          {"cause", cause_},
          {"last_success", time_or_null(last_success_)}};
}

bool Addressee::is_admitted() const {
  const auto user = around_.bus.engine().users().find(terms_.user);
  return terms_.user.empty() || (user && user->has_role(engine::Role::monitoring));
}

bool Addressee::wants(const bus::Alert& alert) const {
  const definitions::Item& receiver = terms_.receiver;
  const auto is_in = [&](Bytes list) {
    return std::ranges::any_of(receiver.at(list).as_array(), [&](const json::value& kind) {
      return kind.as_string() == alert.kind;
    });
  };
  if (is_in("except") || (!receiver.at("kinds").as_array().empty() && !is_in("kinds")) ||
      (receiver.at("severity") == "critical" &&
       definitions::alert_kind(alert.kind).severity_name() != "critical")) {
    return false;
  }
  if (!systems_.empty()) {
    const bus::System* system = system_behind(around_.bus.directory(), alert.subject);
    if (system == nullptr || !system->is_among(systems_)) {
      return false;
    }
  }
  // It could hear of its own failure only once that is over.
  const bool is_its_own = alert.kind == bus::alert::receiver_failing && alert.subject == key_;
  return !is_its_own && !around_.silences.until(alert);
}

News Addressee::blank_news() const {
  return {.source = around_.broker_name(),
          .console_url = std::string(text_at(terms_.receiver, "console_url")),
          .language = terms_.language};
}

News Addressee::collect() const {
  News news = blank_news();
  if (!is_admitted()) {
    return news;
  }
  const bus::Alerts& alerts = around_.bus.alerts();
  std::set<AlertKey> ended;
  for (const auto& [id, alert] : alerts.all() | std::views::reverse) {
    AlertKey key{alert.kind, alert.subject};
    const bool is_told = memory_.open.contains(key);
    if (!alert.resolved) {
      if (!is_told && wants(alert)) {
        news.fired.push_back(alert);
      }
      continue;
    }
    // One that came and went while this was out of reach is news too, but a flicker is not.
    const bool is_missed = id > memory_.through && *alert.resolved - alert.raised >= wait_;
    if ((is_told || (is_missed && wants(alert))) && !alerts.is_open(alert.kind, alert.subject) &&
        ended.insert(std::move(key)).second) {
      news.resolved.push_back(alert);
    }
  }
  // Only so many resolved ones are kept.
  for (const AlertKey& key : memory_.open) {
    if (!alerts.is_open(key.first, key.second) && !ended.contains(key)) {
      const Time now = context_.clock.now();
      news.resolved.push_back(
          {.kind = key.first, .subject = key.second, .raised = now, .resolved = now});
    }
  }
  return news;
}

void Addressee::complete(News& news) const {
  for (auto* alerts : {&news.fired, &news.resolved}) {
    std::ranges::sort(*alerts, {}, &bus::Alert::subject);
    for (const bus::Alert& alert : *alerts | std::views::take(most_described)) {
      const auto system =
          definitions::systems().find(around_.bus.engine(), {{"address", alert.subject}});
      if (system && system->contains("description") && system->at("description") != "") {
        news.descriptions[alert.subject] = text_at(*system, "description");
      }
    }
  }
}

void Addressee::review() {
  if (is_sending_ || failures_ > 0) {  // it will look again by itself
    return;
  }
  const News news = collect();
  if (news.is_empty()) {
    timer_.stop();
    remember(news, around_.bus.alerts().last_id());
    return;
  }
  const Duration now = context_.clock.uptime();
  first_due_ = first_due_.value_or(now);
  if (const size_t due = news.fired.size() + news.resolved.size(); due > most_due_) {
    most_due_ = due;
    timer_.start(std::min(wait_, *first_due_ + longest_gathering * wait_ - now));
  }
}

// It does not wait for the alerts to be on disk, since the disk may be what they are about.
void Addressee::send() {
  const auto news = std::make_shared<News>(collect());
  const uint64_t through = around_.bus.alerts().last_id();
  if (news->is_empty()) {
    remember(*news, through);
    return;
  }
  if (!carrier_) {
    postpone({carrier_.error().text});
    return;
  }
  complete(*news);
  is_sending_ = true;
  (*carrier_)->carry(*news, [this, news, through](const std::optional<Carrier::Failure>& failure) {
    is_sending_ = false;
    if (failure) {
      postpone(*failure);
    } else {
      note_outcome(failure);
      remember(*news, through);
      review();
    }
  });
}

void Addressee::note_outcome(const std::optional<Carrier::Failure>& failure) {
  if (failure && failure->words != cause_) {
    log_warning("alerts do not reach '{}': {}", key_, failure->words);
  }
  cause_ = failure ? failure->words : "";
  last_success_ = failure ? last_success_ : context_.clock.now();
}

void Addressee::postpone(const Carrier::Failure& failure) {
  note_outcome(failure);
  const Duration pause = std::min(first_retry * (1 << std::min(failures_++, 16U)), longest_retry);
  timer_.start(std::max(pause, std::min<Duration>(failure.retry_after, 1h)));
}

void Addressee::remember(const News& news, uint64_t through) {
  first_due_.reset();
  most_due_ = 0;
  failures_ = 0;
  if (std::exchange(memory_.through, through) == through && news.is_empty()) {
    return;
  }
  for (const bus::Alert& alert : news.resolved) {
    memory_.open.erase({alert.kind, alert.subject});
  }
  for (const bus::Alert& alert : news.fired) {
    memory_.open.emplace(alert.kind, alert.subject);
  }
  json::object stored{{"through", through}};
  json::array& open = stored["open"].emplace_array();
  for (const auto& [kind, subject] : memory_.open) {
    open.push_back(json::array{kind, subject});
  }
  context_.define({told_document, key_, serialize_json(stored)});
}

void Addressee::test(std::function<void(Result<>)> done) {
  if (!carrier_) {
    done(std::unexpected(carrier_.error()));
  } else if (!is_admitted()) {
    done(fail(Errc::access_refused, "the user '{}' lacks the tag monitoring", terms_.user));
  } else if (tested_) {
    done(fail(Errc::precondition_failed, "a test is under way already"));
  } else {
    tested_ = std::move(done);
    (*carrier_)->carry(blank_news(), [this](const std::optional<Carrier::Failure>& failure) {
      note_outcome(failure);
      if (!failure && failures_ > 0 && !is_sending_) {
        timer_.start(0ms);
      }
      std::exchange(tested_, nullptr)(failure ? fail(Errc::io, "{}", failure->words) : Result<>());
    });
  }
}

}  // namespace waybill::alerting
