#include "connectors/feed.hpp"

#include "base/log.hpp"
#include "base/quantities.hpp"
#include "bus/answer_text.hpp"
#include "bus/answers.hpp"
#include "bus/envelope_check.hpp"
#include "bus/placing.hpp"
#include "bus/refusals.hpp"
#include "connectors/rules.hpp"

namespace waybill::connectors {
namespace {

constexpr Duration first_delay = 250ms;
constexpr Duration longest_delay = 30s;
// The bus's own circumstances cost nothing to ask about.
constexpr Duration longest_wait = 1s;
constexpr Duration refusals_quiet = 1h;

Duration delay_after(uint32_t failures, Duration longest) {
  return std::min(first_delay * (1U << std::min(failures, 16U)), longest);
}

// No such user can log in. Its name is what journeys show.
engine::Login login_for(const Kind& kind, Bytes system) {
  return {std::make_shared<engine::User>(
      engine::User{.name = fmt::format("{} connector", kind.name), .system = std::string(system)})};
}

std::string with_code(const Error& error) {
  return fmt::format("{}: {}", name_of(bus::code_of(error)), error.text);
}

}  // namespace

Feed::Feed(bus::Bus& bus, const Settings& local, Bytes system, json::object definition,
           bool& has_worked, std::unique_ptr<Source> source)
    : bus_(bus),
      context_(bus.engine().context()),
      definition_(std::move(definition)),
      kind_(*kind_in(definition_)),
      system_(system),
      subject_(fmt::format("{} {}", system, text_at(definition_, "name"))),
      cursor_key_(fmt::format("{}{},{},{}", cursor_prefix, system, kind_.name,
                              text_at(definition_, "name"))),
      has_worked_(has_worked),
      client_(context_, *bus.engine().find_host(engine::bus_host), login_for(kind_, system), *this),
      sendings_(client_),
      poll_timer_(context_.clock, [this] { poll(); }),
      resume_timer_(context_.clock, [this] { sendings_.go_on(); }) {
  sendings_.waits_out = [this](const Error& error) { return wait_out(error); };
  poll_timer_.start(0ms);
  source_ = source ? std::move(source)
                   : kind_.make_source({bus, local, system, definition_.at(kind_.name).as_object()},
                                       *this);
}

Feed::~Feed() {
  source_.reset();
}

json::object Feed::describe() const {
  const std::optional<Trouble>& trouble = wait_ ? wait_ : failure_;
  const Bytes calm = last_success_ ? "ok" : "starting";
  json::object status{{"role", "source"},
                      {"kind", kind_.name},
                      {"name", definition_.at("name")},
                      {"state", trouble ? (wait_ ? "waiting" : "failing") : calm},
                      {"cause", trouble ? trouble->cause : ""},
                      {"since", trouble ? time_or_null(trouble->since) : nullptr},
                      {"last_success", time_or_null(last_success_)},
                      {"sent", sent_},
                      {"refused", refused_},
                      {"last_refusal", last_refusal_}};
  for (const auto& [key, value] : source_->details()) {
    status[key] = value;
  }
  return status;
}

void Feed::poll() {
  if (is_open()) {
    source_->poll();
  } else {
    poll_timer_.start(first_delay);
  }
}

Result<> Feed::check_open() {
  const bus::System* system = bus_.directory().find_system(system_);
  if (system == nullptr || context_.stopping) {
    return fail(ErrorCode::unavailable, "the source is stopping");
  }
  if (bus_.edge != nullptr) {
    WAYBILL_TRY(bus_.edge->way_out(*system));
  }
  if (context_.store.is_full()) {
    return fail(ErrorCode::disk_full, "the disk is nearly full");
  }
  return {};
}

bool Feed::is_open() {
  if (const auto open = check_open(); !open) {
    note_wait(open.error());
  } else if (sendings_.empty()) {
    wait_.reset();
  }
  return !wait_;
}

void Feed::note_wait(const Error& error) {
  if (!wait_) {
    wait_ = {.since = context_.clock.now()};
  }
  wait_->cause = with_code(error);
}

std::optional<Duration> Feed::wait_out(const Error& error) {
  const ErrorCode code = bus::code_of(error);
  // One whose system has just been removed is about to stop.
  if (code != ErrorCode::not_a_system && bus_.judge(engine::Failure::of(code), {}).is_final) {
    return std::nullopt;
  }
  note_wait(error);
  return delay_after(wait_.value().count++, longest_wait);
}

void Feed::send(Item item, Done done) {
  has_worked_ = true;
  for (const auto& [name, key] : supplied_fields) {
    if (definition_.contains(key) && field(item.fields, name).empty()) {
      item.fields[std::string(name)] = text_at(definition_, key);
    }
  }
  item.fields.emplace("content-type", item.guessed_type);
  item.fields.merge(item.fallbacks);
  auto properties = item.properties.empty() ? properties_of(bus_, item.fields)
                                            : completed(bus_, item.properties, item.fields);
  if (item.is_too_large || item.body.size() > most_bytes()) {
    properties = fail(ErrorCode::too_large, "the body is over {}", format_size(most_bytes()));
  }
  if (!properties) {
    sendings_.take_turn([this, error = properties.error(), done = std::move(done)] {
      answer(refuse(error, nullptr), done);
    });
    return;
  }
  sendings_.send({std::move(*properties), std::move(item.body)},
                 [this, parks = item.parks_if_refused,
                  done = std::move(done)](const bus::Sendings::Outcome& outcome) {
                   wait_.reset();
                   if (outcome) {
                     ++sent_;
                     answer({outcome->front().id, outcome->front().is_duplicate}, done);
                   } else {
                     answer(refuse(outcome.error(), parks ? &sendings_.in_hand() : nullptr), done);
                   }
                 });
}

Sent Feed::refuse(Error error, const bus::Posting* to_park) {
  error.catalogued = bus::code_of(error);
  ++refused_;
  last_refusal_ = with_code(error);
  bus_.alerts().raise(
      refused_alert, subject_,
      [&] { return fmt::format("the bus refuses items of '{}': {}", subject_, last_refusal_); },
      refusals_quiet);
  if (to_park == nullptr) {
    return {.refusal = std::move(error)};
  }
  // As it would come over a link: under the stored names, and with its source.
  Properties properties;
  ensure(properties.decode(to_park->properties));
  const TableWriter stored =
      bus::under_stored_names(properties.headers(), context_.settings.envelope_prefix);
  TableWriter headers(stored.view(), {envelope::source});
  properties.set(Property::headers, headers.text(envelope::source, system_).bytes());
  properties.set(Property::delivery_mode, "\2");
  const std::string encoded = properties.encode();
  const Message message{engine::bus_exchange, {}, encoded, to_park->body, {}, context_.clock.now()};
  if (!engine::Publication().take(message)) {  // no queue can hold it, so it stays where it is
    return {.refusal = std::move(error)};
  }
  if (bus_.edge == nullptr) {
    bus::park_refused(bus_, message, client_.user(), error);
  } else if (const auto queue = bus_.edge->way_out(*bus_.directory().find_system(system_))) {
    // The hub refuses it in its turn, and has the place for it.
    bus::place_past_limits(
        context_, message, {*queue},
        {.kind = EventKind::arrived, .user = client_.user_name(), .source = system_});
  } else {
    return {.refusal = std::move(error)};
  }
  return {.refusal = std::move(error), .is_parked = true};
}

void Feed::answer(Sent sent, Done done) {
  has_worked_ = true;
  bus_.desk().when_synced(
      [life = std::weak_ptr(source_), sent = std::move(sent), done = std::move(done)] {
        if (!life.expired()) {
          done(sent);
        }
      });
}

void Feed::set_cursor(Bytes cursor) {
  has_worked_ = true;
  context_.ledger.put(cursor_key_, cursor);
}

void Feed::succeeded() {
  if (failure_) {
    log_info("the source '{}' works again", subject_);
  }
  if (std::exchange(failure_, std::nullopt) || !last_success_) {
    bus_.alerts().resolve(failing_alert, subject_);
    has_worked_ = true;
  }
  last_success_ = context_.clock.now();
}

void Feed::failed(std::string cause) {
  cause = bus::fit_to_show(std::move(cause), {});
  const Duration now = context_.clock.uptime();
  if (!failure_) {
    log_warning("the source '{}' fails: {}", subject_, cause);
    failure_ = {.since = context_.clock.now(), .began = now};
  }
  failure_->cause = std::move(cause);
  // A system's own publication that is down has an alert of its own, from the status.
  const auto is_down = [](const auto& part) {
    return part.value().is_object() && part.value().at("state") == "down";
  };
  const bool is_explained =
      definition_.at("name") == "publication" && std::ranges::any_of(source_->details(), is_down);
  if (!is_explained && now - failure_->began >= span_at(definition_, "alert_after")) {
    bus_.alerts().raise(failing_alert, subject_, [&] {
      return fmt::format("the source '{}' keeps failing: {}", subject_, failure_.value().cause);
    });
    has_worked_ = true;
  }
  poll_timer_.start(delay_after(failure_->count++, longest_delay));
}

}  // namespace waybill::connectors
