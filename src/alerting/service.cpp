#include "alerting/service.hpp"

#include "telegram/bot.hpp"

namespace waybill::alerting {
namespace {

// Changes come in bursts, and one review does for a burst.
constexpr Duration review_delay = 50ms;

}  // namespace

Service::Service(bus::Bus& bus, const link::Roster& roster, operations::Gateway gateway,
                 std::function<std::string()> broker_name)
    : bus_(bus),
      context_(bus.engine().context()),
      gateway_(std::move(gateway)),
      silences_(bus),
      surroundings_{bus, silences_, std::move(broker_name)},
      sentry_(bus, roster, gateway_, [this](Findings& findings) { add_own_troubles(findings); }),
      review_timer_(context_.clock, [this] { review_next(); }) {}

Service::~Service() = default;

Result<> Service::restore(storage::Catalog& catalog) {
  WAYBILL_TRY(silences_.restore(catalog));
  return catalog.for_each(told_document, [&](Bytes key, Bytes body) {
    restored_.emplace(key, Addressee::Memory::read(body));
    return Result<>();
  });
}

void Service::end_turn() {
  if (context_.stopping) {  // a long poll must not hold the stop up
    bots_.clear();
    addressees_.clear();
    return;
  }
  follow_definitions();  // at once, since it may take a right away
  const Versions now{bus_.engine().shelf().version(), bus_.alerts().version(), silences_.version()};
  if (now != reviewed_versions_ && unreviewed_.empty()) {
    reviewed_versions_ = now;
    review_timer_.start_within(review_delay);
  }
}

// One addressee a turn, since each goes through all alerts.
void Service::review_next() {
  if (unreviewed_.empty()) {
    unreviewed_ = keys_of(addressees_);
  }
  if (!unreviewed_.empty()) {
    if (Addressee* addressee = find_in(addressees_, unreviewed_.back())) {
      addressee->review();
    }
    unreviewed_.pop_back();
  }
  if (!unreviewed_.empty()) {
    review_timer_.start(0ms);
  }
}

void Service::follow_definitions() {
  const uint64_t version = bus_.engine().shelf().version();
  if (context_.stopping || std::exchange(followed_version_, version) == version) {
    return;
  }
  sentry_.follow_definitions();
  follow_bots();
  auto former = std::exchange(addressees_, {});
  definitions::alert_receivers().list(
      bus_.engine(), nullptr, [&](const definitions::Item& one) { follow_receiver(one, former); });
  for (const auto& keys : {keys_of(former), keys_of(std::exchange(restored_, {}))}) {
    for (const std::string& key : keys) {
      if (!addressees_.contains(key)) {
        context_.define({told_document, key, std::nullopt});
      }
    }
  }
}

void Service::follow_bots() {
  auto former = std::exchange(bots_, {});
  for (const definitions::TelegramBot& definition : definitions::all_telegram_bots(bus_.engine())) {
    std::shared_ptr<telegram::Bot>& bot = bots_[definition.name] = former[definition.name];
    if (!bot || !bot->follow(definition)) {
      bot = std::make_shared<telegram::Bot>(bus_.loop(), definition, gateway_);
    }
  }
}

void Service::follow_receiver(const definitions::Item& receiver,
                              std::map<std::string, std::unique_ptr<Addressee>>& former) {
  for (Addressee::Terms& terms : terms_in(receiver)) {
    const std::string key = fmt::format("{}{}{}", text_at(receiver, "name"),
                                        terms.address.empty() ? "" : ", ", terms.address);
    if (addressees_.contains(key)) {  // it is listed twice
      continue;
    }
    std::unique_ptr<Addressee>& before = former[key];
    if (before && before->terms() == terms) {
      addressees_[key] = std::move(before);
      continue;
    }
    // A new one hears of what is open, and not of the past.
    Addressee::Memory memory{.through = bus_.alerts().last_id()};
    if (before || restored_.contains(key)) {
      memory = before ? before->memory() : restored_.at(key);
    }
    addressees_[key] =
        std::make_unique<Addressee>(surroundings_, key, std::move(terms), std::move(memory));
  }
}

std::vector<Addressee::Terms> Service::terms_in(const definitions::Item& receiver) const {
  Addressee::Terms shared{
      .receiver = receiver,
      .language = definitions::language_named(text_at(receiver, "language")).value()};
  std::vector<std::string> addresses{""};
  std::vector<definitions::TelegramBot::User> people;
  if (const json::value* mail = receiver.if_contains("mail")) {
    addresses = texts_at(mail->as_object(), "to");
  } else if (const json::value* telegram = receiver.if_contains("telegram")) {
    addresses = texts_at(telegram->as_object(), "chats");
    if (const telegram::Bot* bot = find_in(bots_, text_at(telegram->as_object(), "bot"))) {
      people = std::exchange(shared.bot.emplace(bot->definition()).users, {});
    }
  }
  std::vector<Addressee::Terms> all;
  for (const std::string& address : addresses) {
    all.emplace_back(shared).address = address;
  }
  for (const auto& person : addresses.empty() ? people : decltype(people)()) {
    Addressee::Terms& terms = all.emplace_back(shared);
    terms.address = std::to_string(person.id);
    terms.user = person.user;
    terms.language = person.language.value_or(shared.language);
  }
  return all;
}

void Service::add_own_troubles(Findings& findings) const {
  const std::string kind(bus::alert::receiver_failing);
  for (const auto& [key, addressee] : addressees_) {
    if (!addressee->trouble().empty()) {
      findings.problems[{kind, key}] = addressee->trouble();
    }
  }
  for (const auto& [name, bot] : bots_) {
    if (!bot->trouble().empty()) {
      findings.problems[{kind, "bot " + name}] = bot->trouble();
    }
  }
}

json::array Service::describe_receiver(Bytes name) {
  follow_definitions();
  json::array described;
  for (const auto& [key, addressee] : addressees_) {
    if (addressee->receiver() == name) {
      described.push_back(addressee->describe());
    }
  }
  return described;
}

void Service::test_receiver(Bytes name, std::function<void(json::array)> done) {
  follow_definitions();
  // Whoever lets go of it last has it answered.
  const std::shared_ptr<json::array> results(new json::array,
                                             [done = std::move(done)](json::array* all) {
                                               done(std::move(*std::unique_ptr<json::array>(all)));
                                             });
  for (const auto& [key, addressee] : addressees_) {
    if (addressee->receiver() == name) {
      addressee->test([results, address = addressee->terms().address](const Result<>& result) {
        results->push_back(
            {{"address", address}, {"error", result ? nullptr : json::value(result.error().text)}});
      });
    }
  }
}

const telegram::Bot* Service::find_bot(Bytes name) {
  follow_definitions();
  return find_in(bots_, name);
}

bool Service::has_mini_app() const {
  return std::ranges::any_of(definitions::all_telegram_bots(bus_.engine()),
                             [](const auto& bot) { return !bot.console_url.empty(); });
}

}  // namespace waybill::alerting
