#include "adapter/watchman.hpp"

#include "base/log.hpp"
#include "base/random.hpp"
#include "base/version.hpp"

namespace waybill::adapter {
namespace {

constexpr Duration look_interval = 250ms;

// What must be told at once when it changes: every state, and no figure.
void add_states(const json::value& value, std::string& states) {
  if (const json::array* items = value.if_array()) {
    for (const json::value& item : *items) {
      add_states(item, states);
    }
  } else if (const json::object* fields = value.if_object()) {
    for (const auto& [key, field] : *fields) {
      if (key == "state" || key == "step" || key == "id" || key == "backlog_trend") {
        states += serialize_json(field);
      } else {
        add_states(field, states);
      }
    }
  }
}

}  // namespace

Watchman::Watchman(Adapter& adapter, Commands& commands, Duration backlog_age, Housing housing)
    : adapter_(adapter),
      commands_(commands),
      bus_(adapter.outposts().front().bus()),
      context_(bus_.engine().context()),
      backlog_age_(backlog_age),
      housing_(std::move(housing)),
      token_(random_token()),
      started_(context_.clock.uptime()),
      look_timer_(context_.clock, [this] { look(); }),
      restart_timer_(context_.clock, [this] { housing_.restart(); }) {
  adapter.add(*this);
  look_timer_.start(look_interval);
}

void Watchman::connected(Outpost& outpost) {
  Watch& watch = watches_[&outpost];
  watch = {watch.to_hub, watch.to_system};
  tell(outpost);
}

void Watchman::heard(Outpost& outpost, const json::object& said) {
  const json::value whole = said;
  if (said.contains("alerts_seen")) {
    watches_[&outpost].alerts_through = link::said_number(whole, "alerts_seen");
    watches_[&outpost].owes_alerts = true;
    tell(outpost);
  }
  if (!said.contains("order")) {
    return;
  }
  const Result<> obeyed = obey(outpost, whole);
  const json::object answer{{"answers", link::said_number(whole, "id")},
                            {"refusal", obeyed ? "" : obeyed.error().text}};
  if (obeyed && said.at("order") == "restart") {  // a stalled disk must not hold this one up
    outpost.link()->send(link::Frame::control, answer);
    restart_timer_.start(0ms);
    return;
  }
  bus_.desk().when_synced([this, &outpost, answer, asking = outpost.link()->client().id()] {
    if (link::Link* link = outpost.link(); link != nullptr && link->client().id() == asking) {
      tell(outpost);  // so that whoever gets the answer sees its effect
      link->send(link::Frame::control, answer);
    }
  });
}

Result<> Watchman::obey(const Outpost& outpost, const json::value& order) {
  const std::string name = link::said_text(order, "order");
  const std::string user = link::said_text(order, "user", UINT8_MAX);
  log_info("'{}' has the order '{}' from '{}' at the hub", outpost.address(), name, user);
  if (name == "restart") {
    return housing_.check_restart();
  }
  if (name == "restart-connectors") {
    return bus_.restart_connectors(outpost.address());
  }
  if (name == "retry") {
    return commands_.retry(outpost);
  }
  if (name == "unblock") {
    return commands_.unblock(outpost, user);
  }
  return fail(Errc::not_implemented, "version {} knows no order '{}'", version(), name);
}

json::object Watchman::describe_disk() const {
  const storage::Store& store = context_.store;
  const uint64_t free = store.space().free();
  const Bytes with_room = free < 2 * store.limits().disk_reserve ? "filling" : "ok";
  return {{"state", store.is_full() ? "full" : with_room},
          {"free", free},
          {"total", housing_.disk_size}};
}

json::object Watchman::describe(const Outpost& outpost) {
  const Watch& watch = watches_[&outpost];
  const Time started = context_.clock.now() - (context_.clock.uptime() - started_);
  json::object health =
      link::describe_system(bus_, *bus_.directory().find_system(outpost.address()));
  health.insert({{"process", token_},
                 {"version", version()},
                 {"started_at", milliseconds_of(started)},
                 {"command", commands_.describe(outpost)},
                 {"disk", describe_disk()}});
  health["backlog"] = {{"to_hub", link::Backlog::count_in(outpost.outbound())},
                       {"to_system", link::Backlog::count_in(outpost.inbound())}};
  health["backlog_trend"] = {{"to_hub", watch.to_hub.trend()},
                             {"to_system", watch.to_system.trend()}};
  return health;
}

// Those that are open, and the next few that began and ended after `through`, which it moves on.
json::array Watchman::list_alerts(const Outpost& outpost, uint64_t& through) const {
  json::array listed;
  size_t open = 0;
  size_t resolved = 0;
  // It falls if the data folder is from a backup.
  const uint64_t seen = std::exchange(through, 0);
  for (const auto& [id, alert] : bus_.alerts().all()) {
    if (id > seen && resolved == link::most_alerts_told) {
      break;  // a later one of the same kind must not pass an earlier
    }
    through = id;
    if (alert.resolved && id <= seen) {
      continue;
    }
    // A subject is an address, perhaps with a connector's name. Any other is the first system's.
    const Bytes address = Bytes(alert.subject).substr(0, alert.subject.find(' '));
    const Outpost* owner = adapter_.find(address);
    if ((owner != nullptr ? owner : &adapter_.outposts().front()) != &outpost ||
        ++(alert.resolved ? resolved : open) > link::most_alerts_told) {
      continue;
    }
    json::object one = alert.to_json();
    const size_t skipped = owner != nullptr ? address.size() + 1 : 0;
    one["part"] = alert.subject.substr(std::min(skipped, alert.subject.size()));
    listed.push_back(std::move(one));
  }
  return listed;
}

// It says nothing if nothing has changed and the last report is recent.
void Watchman::tell(const Outpost& outpost) {
  Watch& watch = watches_[&outpost];
  json::value health = describe(outpost);
  json::array alerts;
  // An alert that a crash could still take away would give its id to another.
  const bool may_list =
      watch.alerts_through && context_.store.journal().is_synced(context_.definitions_ticket);
  std::string states;
  add_states(health, states);
  if (may_list) {
    alerts = list_alerts(outpost, *watch.alerts_through);
  }
  std::string alert_states;
  std::string told_alert_states;
  add_states(alerts, alert_states);
  add_states(watch.told_alerts, told_alert_states);
  const Duration now = context_.clock.uptime();
  const bool has_news = may_list && (watch.owes_alerts || alert_states != told_alert_states);
  if (!has_news && states == watch.told_states && now < watch.told_at + link::health_interval) {
    return;
  }
  if (has_news || (may_list && alerts != watch.told_alerts)) {
    health.as_object()["alerts"] = alerts;
    health.as_object()["alerts_through"] = *watch.alerts_through;
    watch.told_alerts = std::move(alerts);
    watch.owes_alerts = false;
  }
  watch.told_states = std::move(states);
  watch.told_at = now;
  outpost.link()->send(link::Frame::health, health.as_object());
}

void Watchman::look() {
  for (const Outpost& outpost : adapter_.outposts()) {
    Watch& watch = watches_[&outpost];
    watch.to_hub.sample(outpost.outbound(), context_.clock.uptime(), backlog_age_);
    watch.to_system.sample(outpost.inbound(), context_.clock.uptime(), backlog_age_);
    // On a link that is full, changes would pile up. One report in each interval cannot.
    if (const link::Link* link = outpost.link();
        link != nullptr &&
        (link->has_room() || context_.clock.uptime() >= watch.told_at + link::health_interval)) {
      tell(outpost);
    }
  }
  look_timer_.start(look_interval);
}

}  // namespace waybill::adapter
