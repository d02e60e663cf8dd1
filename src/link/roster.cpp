#include "link/roster.hpp"

#include <deque>

namespace waybill::link {
namespace {

constexpr const char* document_kind = "adapter-health";
constexpr Duration roster_interval = 2s;
// For one of which only the figures have changed.
constexpr Duration save_interval = 5min;
constexpr Duration order_patience = 15s;
// Three reports have not come, though the link may take longer to give up.
constexpr Duration longest_health_gap = 3 * health_interval + 1s;
constexpr Bytes offline_alert = "adapter-offline";
constexpr const char* not_since_start = "it has not connected since the hub started";
constexpr size_t most_rivals = 4;
// Of an alert's kind, and of the token of an installation or a process.
constexpr size_t longest_label = 64;

std::optional<bus::Alert> read_alert(const json::value& said, const std::string& address,
                                     Duration skew, Time now) {
  const auto time = [&](Bytes key) -> std::optional<Time> {
    const json::value value = said_time(said, key, skew);
    return value.is_null() ? std::nullopt
                           : std::optional(std::min(Time(Duration(value.get_int64())), now));
  };
  const std::string part = said_text(said, "part", UINT8_MAX);
  bus::Alert alert{.kind = said_text(said, "kind", longest_label),
                   .subject = part.empty() ? address : address + " " + part,
                   .text = said_text(said, "text", 2 * kib),
                   .raised = time("raised_at").value_or(now),
                   .resolved = time("resolved_at"),
                   .count = static_cast<uint64_t>(said_number(said, "count"))};
  if (alert.kind.empty() ||
      alert.kind.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != Bytes::npos) {
    return std::nullopt;
  }
  return alert;
}

// While the link is down, nobody knows whether the last report still holds.
void put_in_doubt(json::object& health) {
  const auto doubt = [](json::value& part, const char* lasting) {
    json::object& fields = part.as_object();
    if (fields["state"] != lasting && fields["state"] != "unknown") {
      const json::value last = std::exchange(fields["state"], "unknown");
      fields["last_state"] = last;
    }
  };
  doubt(health["adapter"], "down");
  for (const Bytes part : {"publication", "system", "delivery"}) {
    doubt(health[part], "none");
  }
  for (json::value& connector : health["connectors"].as_array()) {
    doubt(connector, "none");
  }
}

}  // namespace

struct Roster::Entry {
  struct Order {
    Duration deadline;
    Answered answered;
  };

  // A run of an adapter. One that connects again after another has is its rival: a restart or a
  // broken link never looks like that.
  struct Process {
    std::string token;
    std::string peer;
    Duration connected_at;
  };

  std::string address;

  // These are stored.
  json::object health = read_health({}, {});
  json::object link;
  Time last_seen;
  json::object alerts;       // the open ones, as [kind, subject] by their ids there
  json::object alerts_seen;  // the id up to which they have come, by installation

  std::string installation;
  std::deque<Process> processes;  // the latest first
  std::string rivalry;            // in words, while it lasts
  Duration rivalry_ends{};
  std::map<int64_t, Order> orders;
  json::value last_state;
  std::optional<Duration> save_due;
};

Roster::Roster(Stations& stations)
    : stations_(stations),
      bus_(stations.bus()),
      context_(bus_.engine().context()),
      review_timer_(context_.clock, [this] { review(); }) {
  stations.add(*this);
  review_timer_.start(roster_interval);
}

Roster::~Roster() = default;

Result<> Roster::restore(storage::Catalog& catalog) {
  for (const std::string& address : bus_.alerts().subjects_of(bus::alert::rival_adapters)) {
    bus_.alerts().resolve(bus::alert::rival_adapters, address);
  }
  return catalog.for_each(document_kind, [&](Bytes address, Bytes body) {
    const json::value stored = parse_own_json(body);
    auto entry = std::make_unique<Entry>(
        Entry{std::string(address), stored.at("health").as_object(), stored.at("link").as_object(),
              Time(Duration(said_number(stored, "last_seen"))), stored.at("alerts").as_object(),
              stored.at("alerts_seen").as_object()});
    if (entry->link["state"] == "up") {
      entry->link["state"] = "down";
      entry->link["since"] = milliseconds_of(entry->last_seen);
      entry->link["cause"] = not_since_start;
    }
    entries_[entry->address] = std::move(entry);
    return Result<>();
  });
}

void Roster::save(Entry& entry) {
  entry.save_due.reset();
  context_.define({document_kind, entry.address,
                   serialize_json(json::object{{"health", entry.health},
                                               {"link", entry.link},
                                               {"last_seen", milliseconds_of(entry.last_seen)},
                                               {"alerts", entry.alerts},
                                               {"alerts_seen", entry.alerts_seen}})});
}

Link* Roster::link_of(Bytes address) const {
  const Station* station = stations_.find(address);
  return station != nullptr ? station->link() : nullptr;
}

Result<Roster::Entry*> Roster::find(Bytes address) const {
  if (Entry* entry = find_in(entries_, address)) {
    return entry;
  }
  return fail(Errc::not_found, "no adapter of '{}' has ever connected", address);
}

void Roster::connected(Station& station, const json::object& hello) {
  std::unique_ptr<Entry>& entry = entries_[station.address()];
  if (!entry) {
    entry = std::make_unique<Entry>(Entry{station.address()});
  }
  entry->installation = said_text(hello, "installation", longest_label);
  entry->last_seen = context_.clock.now();
  entry->link = {{"state", "up"},
                 {"since", milliseconds_of(entry->last_seen)},
                 {"cause", ""},
                 {"peer", station.link()->stream().peer().text()}};
  entry->health["adapter"].as_object()["state"] = "up";
  entry->save_due = 0ms;
  ask_for_alerts(*entry);
}

void Roster::disconnected(Station& station, const std::string& why, bool has_stopped) {
  Entry* entry = find_in(entries_, station.address());
  if (entry == nullptr) {  // its system has been removed
    return;
  }
  entry->health["adapter"].as_object()["state"] = has_stopped ? "down" : "unknown";
  entry->link["state"] = "down";
  entry->link["since"] = milliseconds_of(context_.clock.now());
  entry->link["cause"] =
      context_.stopping ? not_since_start : said_text(json::object{{"why", why}}, "why");
  save(*entry);
  for (const auto& [id, order] : std::exchange(entry->orders, {})) {
    order.answered(fail(Errc::io, "the link broke before the adapter answered"));
  }
}

void Roster::heard(Station& station, Frame type, const json::object& said) {
  Entry* entry = find_in(entries_, station.address());
  if (entry == nullptr) {
    return;
  }
  const json::value whole = said;
  if (type == Frame::health) {
    take_health(*entry, *station.link(), whole);
  } else if (const auto order = entry->orders.extract(said_number(whole, "answers"))) {
    const std::string refusal = said_text(whole, "refusal");
    order.mapped().answered(
        refusal.empty() ? Result<>()
                        : fail(Errc::precondition_failed, "the adapter refuses: {}", refusal));
  }
}

void Roster::take_health(Entry& entry, Link& link, const json::value& said) {
  entry.health = read_health(said, link.skew());
  entry.last_seen = context_.clock.now();
  note_process(entry, link, said_text(said, "process", longest_label));
  // Each rival would resolve the other's alerts.
  if (entry.rivalry.empty() && said_at(said, "alerts").is_array()) {
    take_alerts(entry, said, link.skew());
  }
  const json::value state = describe(entry.address).value_or(json::object())["state"];
  const bool has_changed = std::exchange(entry.last_state, state) != state;
  const Duration due = context_.clock.uptime() + (has_changed ? 0ms : save_interval);
  entry.save_due = std::min(entry.save_due.value_or(due), due);
}

void Roster::note_process(Entry& entry, const Link& link, std::string token) {
  std::deque<Entry::Process>& known = entry.processes;
  if (!known.empty() && known.front().token == token) {
    return;
  }
  const Duration now = context_.clock.uptime();
  const std::string peer = link.stream().peer().host;
  if (const auto same = std::ranges::find(known, token, &Entry::Process::token);
      same != known.end()) {
    entry.rivalry = fmt::format(
        "two adapters keep displacing each other, from {} and {}; one of them must be stopped",
        std::min(peer, known.front().peer), std::max(peer, known.front().peer));
    // It is over once a turn is well overdue.
    entry.rivalry_ends = now + std::clamp<Duration>(4 * (now - same->connected_at), 5s, 30min);
    known.erase(same);
    bus_.alerts().raise(bus::alert::rival_adapters, entry.address,
                        [&] { return fmt::format("for '{}', {}", entry.address, entry.rivalry); });
  }
  known.push_front({std::move(token), peer, now});
  known.resize(std::min(known.size(), most_rivals));
}

void Roster::ask_for_alerts(const Entry& entry) const {
  if (Link* link = link_of(entry.address)) {
    link->send(Frame::control,
               json::object{{"alerts_seen", said_number(entry.alerts_seen, entry.installation)}});
  }
}

// The list has all that are open, and those that have begun and ended since the last one.
void Roster::take_alerts(Entry& entry, const json::value& said, Duration skew) {
  std::map<int64_t, bus::Alert> told;
  for (const json::value& one :
       said.at("alerts").get_array() | std::views::take(2 * most_alerts_told)) {
    if (auto alert = read_alert(one, entry.address, skew, context_.clock.now())) {
      told[said_number(one, "id")] = std::move(*alert);
    }
  }
  json::object open;
  for (const auto& [id, alert] : told) {
    if (!alert.resolved) {
      open[fmt::format("{} {}", entry.installation, id)] = json::array{alert.kind, alert.subject};
    }
  }
  const storage::Journal::Group together(context_.store.journal());
  for (const auto& [id, names] : entry.alerts) {
    if (const json::value* still = open.if_contains(id); still == nullptr || *still != names) {
      bus_.alerts().disown(names.at(0).as_string(), names.at(1).as_string());
    }
  }
  for (auto& [id, alert] : told) {
    bus_.alerts().adopt(std::move(alert));
  }
  const int64_t seen = said_number(said, "alerts_through");
  if (open == entry.alerts && seen == said_number(entry.alerts_seen, entry.installation)) {
    return;
  }
  entry.alerts = std::move(open);
  entry.alerts_seen.stable_erase(entry.installation);
  entry.alerts_seen[entry.installation] = seen;
  if (entry.alerts_seen.size() > most_rivals) {
    entry.alerts_seen.stable_erase(entry.alerts_seen.begin());
  }
  save(entry);
}

const Roster::Entry* Roster::entry_of(const bus::System& system) const {
  return system.is_called() ? nullptr : find_in(entries_, system.address);
}

std::optional<json::object> Roster::describe(Bytes address) const {
  const bus::System* system = bus_.directory().find_system(address);
  if (system == nullptr || (entry_of(*system) == nullptr && system->publication.empty())) {
    return std::nullopt;
  }
  json::value all = health_of(*system);
  const Verdict verdict = judge_health(all);
  all.at("state") = verdict.state;
  all.at("reason") = verdict.reason;
  return std::move(all.get_object());
}

json::object Roster::health_of(const bus::System& system) const {
  const Bytes address = system.address;
  const Entry* entry = entry_of(system);
  json::object all{{"address", address}, {"state", ""}, {"reason", ""}};
  if (entry == nullptr) {
    all["link"] = {{"state", "none"}};
    const json::object own = read_health(describe_system(bus_, system), {});
    all.insert(own.begin(), own.end());
    all["adapter"] = {{"state", "none"}, {"blocked", false}};
    all["disk"] = all["clock_skew_ms"] = all["last_seen"] = nullptr;
  } else {
    const Link* link = link_of(address);
    json::object its = entry->link;
    its["round_trip_ms"] = link != nullptr ? json::value(link->round_trip().count()) : nullptr;
    its["rivals"] = entry->rivalry.empty() ? nullptr : json::value(entry->rivalry);
    if (link != nullptr && link->silence() > longest_health_gap) {
      its["state"] = "down";
      its["cause"] = fmt::format("nothing has come for {} s", link->silence() / 1s);
    }
    const bool is_down = its["state"] == "down";
    all["link"] = std::move(its);
    all.insert(entry->health.begin(), entry->health.end());
    if (is_down) {
      put_in_doubt(all);
    }
    all["last_seen"] = milliseconds_of(entry->last_seen);
  }
  const auto backlog = backlogs_.find(address);
  all["backlog"].as_object()["at_hub"] = static_cast<int64_t>(Backlog::count_in(*system.queue));
  all["backlog_trend"].as_object()["at_hub"] =
      backlog != backlogs_.end() ? backlog->second.trend() : "";
  all["paused"] = system.is_paused;
  return all;
}

Result<> Roster::order(Bytes address, Bytes name, Bytes user, Answered answered) {
  const auto entry = find(address);
  WAYBILL_TRY(entry);
  Link* link = link_of(address);
  if (link == nullptr) {
    return fail(Errc::io, "the adapter of '{}' is offline, and an order is not kept for later: {}",
                address, text_at((*entry)->link, "cause"));
  }
  (*entry)->orders[++last_order_] = {context_.clock.uptime() + order_patience, std::move(answered)};
  link->send(Frame::control, json::object{{"order", name}, {"id", last_order_}, {"user", user}});
  return {};
}

Result<> Roster::forget(Bytes address) {
  WAYBILL_TRY(find(address));
  if (link_of(address) != nullptr) {
    return fail(Errc::precondition_failed, "the adapter of '{}' is connected", address);
  }
  drop(std::string(address));
  return {};
}

void Roster::drop(const std::string& address) {
  for (const auto& [id, names] : entries_.at(address)->alerts) {
    bus_.alerts().disown(names.at(0).as_string(), names.at(1).as_string());
  }
  bus_.alerts().resolve(bus::alert::rival_adapters, address);
  bus_.alerts().resolve(offline_alert, address);
  context_.define({document_kind, address, std::nullopt});
  entries_.erase(address);
}

// All that it saves at one time goes into one commit.
void Roster::review() {
  if (context_.stopping) {
    return;
  }
  const Duration now = context_.clock.uptime();
  auto backlogs = std::exchange(backlogs_, {});
  for (const bus::System& system : bus_.directory().systems()) {
    Backlog& backlog = backlogs_[system.address] = backlogs[system.address];
    backlog.sample(*system.queue, now, usual_backlog_age);
  }
  for (const std::string& address : keys_of(entries_)) {
    Entry& entry = *entries_.at(address);
    if (const bus::System* system = bus_.directory().find_system(address);
        (system == nullptr || system->is_called()) && link_of(address) == nullptr) {
      drop(address);
      continue;
    }
    if (!entry.rivalry.empty() && entry.rivalry_ends <= now) {
      entry.rivalry.clear();
      bus_.alerts().resolve(bus::alert::rival_adapters, address);
      ask_for_alerts(entry);
    }
    while (!entry.orders.empty() && entry.orders.begin()->second.deadline <= now) {
      entry.orders.extract(entry.orders.begin())
          .mapped()
          .answered(fail(Errc::io, "the adapter has not answered in {} s", order_patience / 1s));
    }
    if (entry.save_due && *entry.save_due <= now) {
      save(entry);
    }
  }
  review_timer_.start(roster_interval);
}

}  // namespace waybill::link
