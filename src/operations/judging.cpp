// How systems, nodes and queues come by their states.
#include "operations/status.hpp"
#include "schedules/record.hpp"

namespace waybill::operations {
namespace {

using link::said_at;
using link::said_number;
using link::said_text;

constexpr Bytes shops_group = "shops";
constexpr Bytes shop_prefix = "adr:shop:";
constexpr Bytes messages_parked = "messages-parked";
constexpr Bytes messages_retrying = "messages-retrying";
constexpr Duration certificate_notice = std::chrono::days(14);

using Descriptions = TextMap<std::string>;

Descriptions descriptions_of(engine::Engine& engine, const definitions::Kind& kind) {
  Descriptions descriptions;
  kind.list(engine, nullptr, [&](const definitions::Item& item) {
    if (const json::value* text = item.if_contains("description")) {
      descriptions[kind.label(item)] = text->as_string();
    }
  });
  return descriptions;
}

// As each part says of itself, before any problem is counted against it.
json::object parts_in(const json::value& health) {
  const auto state_of = [&](Bytes part) {
    const std::string said = said_text(health.at(part), "state");
    return said == "up" ? "ok" : (said == "none" ? "none" : "unknown");
  };
  const bool takes_messages =
      said_at(health.at("delivery"), "state") == "up" ||
      std::ranges::any_of(health.at("connectors").as_array(),
                          [](const json::value& one) { return one.at("state") == "ok"; });
  const bool is_hidden = said_at(health.at("publication"), "state") == "down";
  return {{"link", state_of("link")},
          {"adapter", state_of("adapter")},
          {"publication", state_of("publication")},
          {"system", takes_messages && !is_hidden ? "ok" : state_of("system")}};
}

// Events, and what only the sentry measures, are problems for as long as their alerts are open.
constexpr std::array<Bytes, 4> senders_alerts{
    bus::alert::duplicate_storm, bus::alert::identical_storm, "file-refused", "source-refused"};
constexpr std::array<Bytes, 3> brokers_alerts{bus::alert::queue_growing,
                                              bus::alert::receiver_failing, bus::alert::too_many};
constexpr size_t most_alerts_shown = 10;

Problem problem_of(Bytes code, const bus::Alert& alert) {
  return {
      code,
      State::warning,
      {{"alert", alert.id}, {"subject", alert.subject}, {"since", milliseconds_of(alert.raised)}}};
}

void add_senders_alerts(Member& system, const bus::Alerts& alerts, const json::value& health) {
  std::set<std::string> subjects{system.name};
  for (const json::value& connector : health.at("connectors").as_array()) {
    subjects.insert(fmt::format("{} {}", system.name, said_text(connector, "name")));
  }
  for (const Bytes kind : senders_alerts) {
    for (const std::string& subject : subjects) {
      if (const bus::Alert* alert = alerts.find(kind, subject)) {
        system.problems.push_back(problem_of(kind, *alert));
      }
    }
  }
}

// A storm may also come from a user who is no system.
void add_brokers_alerts(Member& broker, bus::Bus& bus) {
  const auto add = [&](Bytes kind) {
    size_t count = 0;
    for (const std::string& subject : bus.alerts().subjects_of(kind)) {
      if ((bus.directory().find_system(subject) == nullptr ||
           kind == bus::alert::receiver_failing) &&
          ++count <= most_alerts_shown) {
        broker.problems.push_back(problem_of(kind, *bus.alerts().find(kind, subject)));
      }
    }
  };
  std::ranges::for_each(brokers_alerts, add);
  add(bus::alert::duplicate_storm);
  add(bus::alert::identical_storm);
}

Member judge_system(bus::Bus& bus, const bus::System& system, const json::value& health) {
  const json::value& backlog = health.at("backlog");
  const uint64_t waiting = said_number(backlog, "at_hub") + said_number(backlog, "to_hub") +
                           said_number(backlog, "to_system");
  Member member{system.address,
                {{"waiting", waiting}, {"parked", system.queue->count(Part::parked)}}};
  json::object parts = parts_in(health);
  for (link::Problem& found : link::problems_in(health)) {
    if (parts[found.part] != "failed") {
      parts[found.part] = found.is_failure ? "failed" : "warning";
    }
    found.facts["part"] = found.part;
    // An adapter's report does not have that time.
    if (const auto progress = bus.progress_of(system.address);
        found.code == "delivery-failing" && progress && progress->unreachable_since) {
      found.facts["since"] = milliseconds_of(*progress->unreachable_since);
    }
    member.problems.push_back(
        {found.code, found.is_failure ? State::failed : State::warning, std::move(found.facts)});
  }
  add_senders_alerts(member, bus.alerts(), health);
  member.facts["paused"] = system.is_paused;
  member.facts["parts"] = std::move(parts);
  return member;
}

void add_systems(Status& status, bus::Bus& bus, const link::Roster& roster) {
  Descriptions of_systems = descriptions_of(bus.engine(), definitions::systems());
  Descriptions of_groups = descriptions_of(bus.engine(), definitions::groups());
  for (const bus::System& system : bus.directory().systems()) {
    std::vector<std::string> groups = system.groups;
    const bool is_shop =
        std::erase(groups, shops_group) > 0 || system.address.starts_with(shop_prefix);
    if (groups.empty()) {
      groups.emplace_back();
    }
    Member member = judge(bus, roster, system);
    member.facts["description"] = of_systems[system.address];
    member.facts["groups"] = waybill::to_json(groups);
    Tile& tile = is_shop ? status.shops : status.central;
    for (const std::string& name : groups) {
      Group& group = tile.groups[name];
      group.description = of_groups[name];
      group.tally.add(member.state(), member.figures);
    }
    tile.add(std::move(member));
  }
}

// A cluster goes on without a node that has left in good order.
Problem problem_of(Node::Presence presence) {
  switch (presence) {
    case Node::Presence::leaving:
      return {"node-leaving", State::warning};
    case Node::Presence::silent:
      return {"node-silent", State::warning};
    case Node::Presence::stopped:
      return {"node-stopped", State::warning};
    case Node::Presence::lost:
      return {"node-lost", State::failed};
    default:
      return {"node-stopping", State::failed};
  }
}

Member judge_broker(const Node& node, Time now) {
  Member member{node.name,
                {{"uptime", node.uptime.count()},
                 {"connections", node.connections},
                 {"memory", node.memory},
                 {"memory_limit", node.memory_limit},
                 {"descriptors", node.descriptors},
                 {"descriptor_limit", node.descriptor_limit}}};
  if (node.presence != Node::Presence::running) {
    member.problems.push_back(problem_of(node.presence));
  }
  if (const auto expiry = node.certificate_expiry; expiry && *expiry < now + certificate_notice) {
    const bool is_over = *expiry <= now;
    member.problems.push_back({is_over ? "certificate-expired" : "certificate-expiring",
                               is_over ? State::failed : State::warning,
                               {{"expires_at", milliseconds_of(*expiry)}}});
  }
  const auto check_use = [&](Bytes code, uint64_t used, uint64_t limit) {
    if (used > limit / 5 * 4) {
      member.problems.push_back({code, State::warning, {{"used", used}, {"limit", limit}}});
    }
  };
  check_use("memory-high", node.memory, node.memory_limit);
  check_use("descriptors-high", node.descriptors, node.descriptor_limit);
  std::ranges::stable_sort(member.problems, std::greater(), &Problem::state);
  return member;
}

void add_stalled_routes(Member& broker, bus::Bus& bus) {
  for (const engine::Queue* queue : bus.directory().route_queues()) {
    if (const auto progress = bus.progress_of(queue->name());
        progress && progress->unreachable_since) {
      broker.problems.push_back({"route-stalled",
                                 State::warning,
                                 {{"queue", queue->name()},
                                  {"since", milliseconds_of(*progress->unreachable_since)},
                                  {"cause", progress->cause}}});
    }
  }
}

Member judge_storage(const Node& node) {
  Member member{node.name,
                {{"free", node.disk_free},
                 {"total", node.disk_size},
                 {"reserve", node.disk_reserve},
                 {"trace_bytes", node.trace_bytes}}};
  const json::object room{{"free", node.disk_free}, {"reserve", node.disk_reserve}};
  if (node.is_disk_full) {
    member.problems.push_back({"disk-full", State::failed, room});
  }
  if (node.trace_error) {
    member.problems.push_back({"trace-failing", State::failed, {{"cause", *node.trace_error}}});
  }
  if (!node.is_disk_full && node.disk_free < std::max(2 * node.disk_reserve, node.disk_size / 20)) {
    member.problems.push_back({"disk-filling", State::warning, room});
  }
  if (node.trace_settings_error) {
    member.problems.push_back(
        {"trace-settings-broken", State::warning, {{"cause", *node.trace_settings_error}}});
  }
  return member;
}

void add_failing_schedules(Member& storage, engine::Engine& engine) {
  for (const auto& [schedule, is_backup, since, cause] : schedules::failing_schedules(engine)) {
    storage.problems.push_back(
        {is_backup ? "backup-failed" : "schedule-failed",
         is_backup ? State::failed : State::warning,
         {{"schedule", schedule}, {"since", milliseconds_of(since)}, {"cause", cause}}});
  }
  std::ranges::stable_sort(storage.problems, std::greater(), &Problem::state);
}

Member judge_database(const Database& database) {
  Member member{"PostgreSQL", {{"database_bytes", database.size}}};
  if (!database.trouble.empty()) {
    member.problems.push_back(
        {"database-unreachable", State::failed, {{"cause", database.trouble}}});
  }
  for (size_t number = 0; const Database::Journal& journal : database.journals) {
    json::object facts{{"journal", number++}};
    if (journal.state == "failing") {
      facts["cause"] = journal.trouble;
      member.problems.push_back({"journal-failing", State::failed, facts});
    } else if (journal.state == "unheld") {
      member.problems.push_back({"journal-unheld", State::failed, facts});
    } else if (journal.is_full) {
      member.problems.push_back({"journal-full", State::failed, facts});
    } else if (journal.state == "starting") {
      member.problems.push_back({"journal-starting", State::warning, facts});
    }
  }
  std::ranges::stable_sort(member.problems, std::greater(), &Problem::state);
  return member;
}

// There may be many thousands, so only those that are shown become members.
struct TroubledQueue {
  uint64_t parked;
  uint64_t retrying;
  const engine::Queue* queue;

  Figures figures() const { return {{"parked", parked}, {"retrying", retrying}}; }
};

void count_in(Tile& tile, const TroubledQueue& one) {
  tile.tally.add(one.parked > 0 ? State::failed : State::warning, one.figures());
  if (one.retrying > 0) {
    ++tile.problems[{State::warning, messages_retrying}];
  }
  if (one.parked > 0) {
    ++tile.problems[{State::failed, messages_parked}];
    for (const auto& [cause, count] : one.queue->parked_groups()) {
      const auto known = tile.groups.find(cause);
      Group& group = known != tile.groups.end() ? known->second : tile.groups[std::string(cause)];
      group.tally.add(State::failed, {{"parked", count}, {"retrying", 0}});
    }
  }
}

Member judge_queue(const TroubledQueue& one) {
  Member member{one.queue->name(), one.figures()};
  if (one.parked > 0) {
    member.problems.push_back({messages_parked, State::failed, {{"count", one.parked}}});
  }
  if (one.retrying > 0) {
    member.problems.push_back({messages_retrying, State::warning, {{"count", one.retrying}}});
  }
  member.facts["vhost"] = one.queue->host().name();
  json::array& causes = member.facts["groups"].emplace_array();
  for (const auto& [cause, count] : one.queue->parked_groups()) {
    causes.emplace_back(cause);
  }
  return member;
}

void add_queues(Tile& tile, const engine::Engine& engine, const Shown& shown) {
  std::vector<TroubledQueue> all;
  for (const auto& [host_name, host] : engine.hosts()) {
    for (const auto& [name, queue] : host->queues()) {
      // In a plain queue, a publisher may have asked for the delay.
      const TroubledQueue one{queue->count(Part::parked),
                              queue->serves_bus() ? queue->count(Part::delayed) : 0, queue.get()};
      if (one.parked + one.retrying > 0 && !queue->name().starts_with(engine::reply_queue)) {
        count_in(tile, one);
        if (!shown.only || queue->name() == *shown.only) {
          all.push_back(one);
        }
      }
    }
  }
  const auto end = all.begin() + static_cast<ptrdiff_t>(std::min(all.size(), shown.most));
  std::ranges::nth_element(all, end, [](const TroubledQueue& one, const TroubledQueue& other) {
    return std::tie(other.parked, one.queue->name()) < std::tie(one.parked, other.queue->name());
  });
  std::transform(all.begin(), end, std::back_inserter(tile.members), judge_queue);
}

}  // namespace

Member judge(bus::Bus& bus, const link::Roster& roster, const bus::System& system) {
  return judge_system(bus, system, roster.health_of(system));
}

Status Status::of(bus::Bus& bus, const link::Roster& roster, std::span<const Node> nodes,
                  const std::optional<Database>& database, const Shown& shown) {
  Status status{shown, bus.engine().context().clock.now()};
  // So that an empty tile has its figures too.
  status.shops.tally.figures = status.central.tally.figures = {{"waiting", 0}, {"parked", 0}};
  status.parked.tally.figures = {{"parked", 0}, {"retrying", 0}};

  if (shown.has(status.shops.id) || shown.has(status.central.id)) {
    add_systems(status, bus, roster);
  }
  for (const Node& node : nodes) {
    Member broker = judge_broker(node, status.time);
    if (&node == nodes.data()) {
      add_stalled_routes(broker, bus);
      add_brokers_alerts(broker, bus);
    }
    status.brokers.add(std::move(broker));
    if (node.is_measured) {
      Member storage = judge_storage(node);
      if (&node == nodes.data()) {
        add_failing_schedules(storage, bus.engine());
      }
      status.storage.add(std::move(storage));
    }
  }
  if (database) {
    status.storage.add(judge_database(*database));
  }
  if (shown.has(status.parked.id)) {
    add_queues(status.parked, bus.engine(), shown);
  }
  return status;
}

}  // namespace waybill::operations
