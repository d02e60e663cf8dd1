#include "link/stations.hpp"

#include "base/log.hpp"
#include "base/version.hpp"
#include "bus/commands.hpp"
#include "link/report.hpp"

namespace waybill::link {
namespace {

// A retry policy that is edited changes nothing that could be watched.
constexpr Duration review_interval = 1s;

json::object retry_of(const engine::Queue& queue, const engine::Context& context) {
  const engine::RetryPolicy* policy = queue.retry_policy();
  policy = policy != nullptr ? policy : context.find_retry_policy({});
  json::array stages;
  for (const auto& [attempts, every] : policy->stages) {
    stages.push_back({{"attempts", attempts}, {"every_ms", every.count()}});
  }
  return {{"stages", std::move(stages)}, {"parks_unreachable", policy->parks_unreachable}};
}

}  // namespace

Station::Station(Stations& stations, std::string address)
    : stations_(stations), bus_(stations.bus()), address_(std::move(address)) {}

Station::~Station() = default;

std::unique_ptr<Link> Station::connect(net::Stream& stream, const engine::Login& login) {
  if (link_ != nullptr) {
    const std::string why =
        fmt::format("another connection of this system has come from {}", stream.peer().text());
    link_->detach(why);
    ended(why);
  }
  auto link = std::make_unique<Link>(
      stream, Link::Terms{bus_.engine(), *this, stations_.runs_, login, address_});
  link_ = link.get();
  return link;
}

void Station::cut(const std::string& why) {
  if (link_ != nullptr) {
    link_->close(why);
  }
}

void Station::ended(const std::string& why) {
  const bool has_stopped = link_ != nullptr && link_->has_peer_stopped();
  link_ = nullptr;
  if (std::exchange(is_welcome_, false)) {
    log_info("the adapter of '{}' is gone: {}", address_, why);
    for (Stations::Watcher* watcher : stations_.watchers_) {
      watcher->disconnected(*this, why, has_stopped);
    }
  } else {
    log_warning("the adapter of '{}' was not let in: {}", address_, why);
  }
}

Result<> Station::hear(Link& link, Frame type, const json::object& said) {
  if (type == Frame::hello && !is_welcome_) {
    return greet(link, said);
  }
  if (!is_welcome_ || type == Frame::hello || type == Frame::welcome) {
    return fail(Errc::unexpected_frame, "a frame has come out of turn");
  }
  for (Stations::Watcher* watcher : stations_.watchers_) {
    watcher->heard(*this, type, said);
  }
  return {};
}

Result<> Station::greet(Link& link, const json::object& hello) {
  const json::value whole = hello;
  Form form(whole);
  const std::string claimed = form.name("system");
  const int64_t now = std::clamp<int64_t>(form.integer("time"), 0, storage::never_ms);
  WAYBILL_TRY(form.finish(false));
  if (claimed != address_) {
    return fail(Errc::access_refused,
                "the adapter is set up as '{}', but its login is that of '{}'", claimed, address_);
  }
  auto said = welcome();
  WAYBILL_TRY(said);
  welcome_ = *said;
  (*said)["time"] = milliseconds_of(bus_.engine().context().clock.now());
  link.guess_skew(Time(Duration(now)));
  link.start(*bus_.directory().find_system(address_)->queue);
  link.send(Frame::welcome, *said);
  is_welcome_ = true;
  log_info("the adapter of '{}' has connected from {}", address_, link.stream().peer().text());
  for (Stations::Watcher* watcher : stations_.watchers_) {
    watcher->connected(*this, hello);
  }
  stations_.review_timer_.start_within(review_interval);
  return {};
}

Result<json::object> Station::welcome() const {
  const bus::System* system = bus_.directory().find_system(address_);
  if (system == nullptr) {
    return fail(Errc::not_found, "there is no system '{}' any more", address_);
  }
  if (system->is_called()) {
    return fail(Errc::resource_locked,
                "the hub delivers to '{}' by itself; take its endpoint out of its definition",
                address_);
  }
  json::array codes;
  for (const definitions::CatalogueEntry& entry : bus_.directory().codes()) {
    if (!entry.is_built_in) {
      codes.push_back(bus::describe_code(entry));
    }
  }
  constexpr std::array<Bytes, 3> deduplications{"", "id", "content"};
  return json::object{
      {"version", version()},
      {"time_zone", system->time_zone.empty() ? bus_.settings().time_zone_name : system->time_zone},
      {"receipt_timeout", fmt::format("{}ms", system->receipt_timeout.count())},
      {"deduplicate", deduplications.at(std::to_underlying(system->deduplicate))},
      {"paused", system->is_paused},
      {"retry", retry_of(*system->queue, bus_.engine().context())},
      {"error_codes", std::move(codes)}};
}

void Station::review() {
  if (!is_welcome_) {
    return;
  }
  if (auto said = welcome(); !said) {
    link_->close(said.error().text);
  } else if (*said != welcome_) {
    welcome_ = std::move(*said);
    link_->send(Frame::welcome, welcome_);
  }
}

TableWriter Station::annotations_for(const Message& message, MessageId id) {
  TableWriter going;
  TableWriter docket;
  docket.integer(docket::id, static_cast<int64_t>(id));
  for (const Field& note : message.annotations) {
    if (note.name == annotation::origin || note.name == annotation::filter_keys) {
      docket.add(note);
    } else if (note.name == annotation::unless_outdated || note.name == annotation::withdrawn) {
      going.add(note);
    } else if (note.name == bus::seal_annotation) {
      docket.flag(docket::is_sealed, bus::is_sealed(bus_, message));
    }
  }
  going.table(docket_annotation, docket.view());
  return going;
}

Stations::Stations(bus::Bus& bus, trace::Tracer& tracer)
    : bus_(bus),
      tracer_(tracer),
      runs_(bus.engine().context()),
      websocket_({}, {{{subprotocol},
                       [this](net::Stream& stream) {
                         const std::string& address = arriving_->user->system;
                         std::unique_ptr<Station>& station = stations_[address];
                         station = station ? std::move(station)
                                           : std::make_unique<Station>(*this, address);
                         return station->connect(stream, *arriving_);
                       }}}),
      review_timer_(bus.engine().context().clock, [this] { reviewed_version_ = 0; }) {}

void Stations::upgrade(net::HttpCall& http, const engine::Login& login) {
  arriving_ = &login;
  websocket_.handle(http);
  arriving_ = nullptr;
}

void Stations::end_turn() {
  const uint64_t version = bus_.engine().shelf().version();
  if (std::exchange(reviewed_version_, version) == version) {
    return;
  }
  for (const auto& [address, station] : stations_) {
    station->review();
    if (station->link() != nullptr) {
      review_timer_.start_within(review_interval);
    }
  }
}

}  // namespace waybill::link
