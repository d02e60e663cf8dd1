#include "adapter/outpost.hpp"

#include "base/log.hpp"
#include "base/version.hpp"
#include "engine/placement.hpp"
#include "link/health.hpp"

namespace waybill::adapter {
namespace {

using link::Frame;

constexpr Bytes welcome_shelf = "welcome";
constexpr Duration tick_interval = 1s;

Result<> put(engine::Engine& engine, const definitions::Kind& kind, const json::value& value) {
  Form form(value);
  definitions::Item item = kind.read(form);
  WAYBILL_TRY(form.finish(false));
  WAYBILL_TRY(kind.check({engine, nullptr, {}, 0}, item));
  if (kind.find(engine, item) != item) {
    kind.put(engine, item);
  }
  return {};
}

Result<engine::RetryPolicy> policy_in(const json::value& said, const std::string& name) {
  Form form(said);
  engine::RetryPolicy policy{.name = name,
                             .parks_unreachable = form.flag("parks_unreachable", false)};
  const json::value* stages = form.find("stages");
  for (size_t at = 0; stages != nullptr && stages->is_array() && at < stages->get_array().size();
       ++at) {
    Form stage(stages->get_array()[at]);
    policy.stages.push_back({stage.integer("attempts"), Duration(stage.integer("every_ms"))});
    WAYBILL_TRY(stage.finish(false));
  }
  WAYBILL_TRY(form.finish(false));
  return policy;
}

}  // namespace

Outpost::Outpost(const Surroundings& surroundings, const SystemSettings& settings)
    : bus_(surroundings.bus),
      engine_(bus_.engine()),
      surroundings_(surroundings),
      settings_(settings),
      timer_(engine_.context().clock, [this] { tick(); }) {
  engine_.logins().add_temporary(settings.user, settings.local_password);
  const auto last = engine_.shelf().find(welcome_shelf, address());
  if (!last || !define(parse_own_json(*last).as_object())) {
    ensure(define({}).has_value());
  }
  engine::VirtualHost& host = *engine_.find_host(engine::bus_host);
  host.open_bus_queue(queue_for_hub(address()));
  inbound_ = host.find_queue(address());
  outbound_ = host.find_queue(queue_for_hub(address()));
  outbound_->serve({.is_outbound = true});
}

// The hub says how its system is treated, and that holds while there is no link too.
Result<> Outpost::define(const json::object& welcome) {
  json::object system = settings_.delivery;
  system["address"] = address();
  system["user"] = settings_.user;
  for (const Bytes key : {"receipt_timeout", "deduplicate", "paused", "time_zone"}) {
    if (const json::value* value = welcome.if_contains(key); value != nullptr && *value != "") {
      system[key] = *value;
    }
  }
  if (const json::value* zone = system.if_contains("time_zone");
      zone != nullptr && zone->is_string() && !TimeZone::find(zone->get_string())) {
    log_warning("this machine does not know the time zone {}, and uses its own",
                serialize_json(*zone));
    system.erase("time_zone");
  }
  if (const json::value* retry = welcome.if_contains("retry")) {
    auto policy = policy_in(*retry, address());
    WAYBILL_TRY(policy);
    engine_.context().retry_policies[address()] = std::move(*policy);
    system["retry"] = address();
  }
  if (const json::value* codes = welcome.if_contains("error_codes"); codes && codes->is_array()) {
    std::vector<definitions::Item> earlier;
    definitions::error_codes().list(engine_, nullptr,
                                    [&](auto item) { earlier.push_back(std::move(item)); });
    for (const definitions::Item& item : earlier) {
      const auto is_same = [&](const json::value& code) {
        return code.is_object() && code.get_object().contains("code") &&
               code.at("code") == item.at("code");
      };
      if (std::ranges::none_of(codes->get_array(), is_same)) {
        definitions::error_codes().remove(engine_, item, {});
      }
    }
    for (const json::value& code : codes->get_array()) {
      WAYBILL_TRY(put(engine_, definitions::error_codes(), code));
    }
  }
  return put(engine_, definitions::systems(), system);
}

void Outpost::dial() {
  dialer_ = Dialer::make(bus_.loop(), surroundings_.hub, settings_,
                         [this](net::Stream& stream) { return connect(stream); });
}

std::unique_ptr<net::Protocol> Outpost::connect(net::Stream& stream) {
  auto link = std::make_unique<link::Link>(
      stream, link::Link::Terms{engine_, *this, surroundings_.runs, bus::own_login(), address()});
  link_ = link.get();
  link_->send(Frame::hello, json::object{{"system", address()},
                                         {"version", version()},
                                         {"installation", engine_.id()},
                                         {"time", milliseconds_of(engine_.context().clock.now())}});
  return link;
}

void Outpost::ended(const std::string& why) {
  link_ = nullptr;
  timer_.stop();
  is_welcome_ = false;
  dialer_->ended(why);
}

Result<> Outpost::hear(link::Link& link, Frame type, const json::object& said) {
  if (type == Frame::control && is_welcome_) {
    for (Aide* aide : surroundings_.aides) {
      aide->heard(*this, said);
    }
    return {};
  }
  if (type != Frame::welcome) {
    return fail(Errc::unexpected_frame, "a frame has come out of turn");
  }
  json::object welcome = said;
  if (const json::value* now = said.if_contains("time"); now != nullptr && now->is_int64()) {
    link.guess_skew(Time(Duration(std::clamp<int64_t>(now->get_int64(), 0, storage::never_ms))));
    welcome.erase("time");
  }
  WAYBILL_TRY(define(welcome));
  if (const std::string text = serialize_json(welcome);
      engine_.shelf().find(welcome_shelf, address()) != text) {
    engine_.shelf().put(welcome_shelf, address(), text);
  }
  if (!is_welcome_) {
    link.start(*outbound_);
    is_welcome_ = true;
    dialer_->succeeded();
    for (Aide* aide : surroundings_.aides) {
      aide->connected(*this);
    }
    tick();
  }
  return {};
}

void Outpost::tick() {
  engine_.context().clock_error = -link::notable_skew(link_->skew());
  surroundings_.reporter.send_copies(address());
  timer_.start(tick_interval);
}

void Outpost::review() {
  if (link_ != nullptr) {
    link_->resume();
  }
}

Result<> Outpost::check_open() const {
  for (const Aide* aide : surroundings_.aides) {
    WAYBILL_TRY(aide->check_open(*this));
  }
  return {};
}

Result<link::Side::Taken> Outpost::take(link::Link& link, const link::Parcel& parcel) {
  if (!check_open()) {
    return Taken::hold;
  }
  engine::Context& context = engine_.context();
  if (!allow_resend(parcel.message.annotations.text(annotation::withdrawn))) {
    context.screened_clients.push_back(link.client().id());
    return Taken::wait;
  }
  TableWriter annotations;
  for (const Field& note : parcel.message.annotations) {
    if (note.name == link::docket_annotation || note.name == annotation::unless_outdated) {
      annotations.add(note);
    }
  }
  engine::Publication publication;
  WAYBILL_TRY(publication.take({engine::bus_exchange,
                                {},
                                parcel.message.properties,
                                parcel.message.body,
                                annotations.view(),
                                parcel.message.arrived}));
  if (std::ranges::none_of(surroundings_.aides,
                           [&](Aide* aide) { return aide->claim(*this, publication); })) {
    engine::place(context, publication, {inbound_}, {.kind = EventKind::arrived},
                  {.host = engine::bus_host});
  }
  return Taken::stored;
}

// The hub's filter and ours make the same keys. Returns false while ours has to read the disk.
bool Outpost::allow_resend(Bytes keys) {
  using Filter = engine::DuplicateFilter;
  Filter& filter = engine_.context().duplicates;
  std::vector<std::shared_ptr<Filter::Lookup>> lookups;
  for (ByteReader reader(keys); !reader.at_end();) {
    lookups.push_back(filter.look_up(reader.read<Filter::Key>()));
  }
  lookups_ = std::move(lookups);
  if (!std::ranges::all_of(lookups_, &Filter::Lookup::is_done)) {
    return false;
  }
  for (const auto& lookup : std::exchange(lookups_, {})) {
    if (const Filter::Sighting* last = lookup->last()) {
      filter.withdraw(lookup->key(), last->origin);
    }
  }
  return true;
}

TableWriter Outpost::annotations_for(const Message& message, MessageId /*id*/) {
  TableWriter going;
  if (message.exchange != link::kind::message) {
    going.table(link::docket_annotation, message.annotations[link::docket_annotation].table());
  }
  return going;
}

void Outpost::hand_back(const Message& message, const engine::Failure& failure, bool goes_on) {
  TableWriter docket(message.annotations[link::docket_annotation].table());
  docket.text(link::docket::code, failure.code)
      .text(link::docket::words, failure.words)
      .flag(link::docket::is_final, failure.is_final)
      .integer(annotation::retries, message.annotations.integer(annotation::retries));
  TableWriter annotations;
  annotations.table(link::docket_annotation, docket.view());
  surroundings_.reporter.send(address());
  send_to_hub(engine_, address(),
              {goes_on ? link::kind::delayed : link::kind::returned,
               {},
               message.properties,
               goes_on ? Bytes() : message.body,
               annotations.view(),
               message.arrived});
}

void Outpost::report_delivered(const Message& message) {
  Event event{.kind = EventKind::left,
              .hold = UINT32_MAX,
              .queue = &inbound_->traced(),
              .message = &message};
  surroundings_.reporter.record(event);
  event.kind = EventKind::acknowledged;
  surroundings_.reporter.record(event);
}

}  // namespace waybill::adapter
