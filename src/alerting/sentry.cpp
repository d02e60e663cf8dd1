#include "alerting/sentry.hpp"

#include "definitions/alerting.hpp"
#include "operations/status.hpp"
#include "operations/wording.hpp"

namespace waybill::alerting {
namespace {

constexpr Duration usual_look_interval = 5s;
constexpr Duration least_look_interval = 100ms;
constexpr size_t systems_a_turn = 50;
// Of each of the two kinds, so that they leave room for all other alerts.
constexpr size_t most_queue_findings = 1000;

std::string subject_of(const engine::Queue& queue) {
  const std::string& host = queue.host().name();
  return host == engine::bus_host ? queue.name() : fmt::format("{} ({})", queue.name(), host);
}

// What moves from node to node is not about the node that shows it.
std::string subject_of(Bytes member, const json::object& facts) {
  if (const json::value* journal = facts.if_contains("journal")) {
    return "journal " + serialize_json(*journal);
  }
  for (const Bytes key : {"queue", "schedule"}) {
    if (facts.contains(key)) {
      return std::string(text_at(facts, key));
    }
  }
  return std::string(member);
}

}  // namespace

Sentry::Sentry(bus::Bus& bus, const link::Roster& roster, const operations::Gateway& gateway,
               std::function<void(Findings&)> add_more)
    : bus_(bus),
      context_(bus.engine().context()),
      roster_(roster),
      gateway_(gateway),
      add_more_(std::move(add_more)),
      tracker_(bus.alerts(), context_.clock),
      timer_(context_.clock, [this] {
        if (!context_.stopping) {
          (this->*step_)();
        }
      }) {
  continue_with(&Sentry::look_at_nodes, usual_look_interval);
}

// A rule with a short time gets looks that are frequent enough for it.
void Sentry::follow_definitions() {
  times_ = definitions::alert_times(bus_.engine());
  interval_ = usual_look_interval;
  for (const auto& [kind, times] : times_) {
    const Duration usual_after = definitions::alert_kind(kind).times.value().after;
    if (times.after != usual_after) {
      interval_ = std::clamp(times.after / 10, least_look_interval, interval_);
    }
  }
  if (step_ == &Sentry::look_at_nodes && timer_.running()) {
    timer_.start_within(interval_);
  }
}

void Sentry::continue_with(void (Sentry::*step)(), Duration delay) {
  step_ = step;
  timer_.start(delay);
}

// Through the API, which asks the whole of a cluster and brings the counts of its queues here.
void Sentry::look_at_nodes() {
  gateway_({}, {{"status"}, {{"tiles", "brokers,storage"}}}, [this](operations::ApiAnswer answer) {
    if (!answer.is_success()) {
      continue_with(&Sentry::look_at_nodes, interval_);
      return;
    }
    findings_.has_all_queues = answer.is_whole;
    for (const json::value& tile : answer.body.at("tiles").as_array()) {
      for (const json::value& member : tile.at("members").as_array()) {
        for (const json::value& problem : member.at("problems").as_array()) {
          note_problem(member.at("name").as_string(), problem.at("code").as_string(),
                       problem.as_object());
        }
      }
    }
    continue_with(&Sentry::look_at_queues);
  });
}

void Sentry::note_problem(Bytes member, Bytes code, const json::object& facts) {
  const Bytes kind = operations::alert_kind_of(code, facts);
  if (kind == "adapter-offline" || kind == bus::alert::rival_adapters ||
      kind.starts_with("node-")) {
    findings_.unseen.emplace(member);
  }
  // One that only shows an alert would keep that open for ever.
  if (times_.contains(kind) && !facts.contains("alert")) {
    const std::string details = operations::details_of(facts, definitions::Language::en);
    findings_.problems.try_emplace({std::string(kind), subject_of(member, facts)},
                                   details.empty() ? operations::title_of(code).en : details);
  }
}

void Sentry::look_at_queues() {
  auto before = std::exchange(backlogs_, {});
  size_t parked = 0;
  for (const auto& [host_name, host] : bus_.engine().hosts()) {
    for (const auto& [name, queue] : host->queues()) {
      if (queue->count_all() == 0 || queue->name().starts_with(engine::reply_queue)) {
        continue;
      }
      if (queue->count(Part::parked) > 0 && ++parked <= most_queue_findings) {
        note_parked(*queue);
      }
      if (!queue->serves_bus() && link::Backlog::count_in(*queue) >= link::least_that_grows) {
        note_length(*queue, before);
      }
    }
  }
  findings_.has_all_queues &= parked <= most_queue_findings;
  for (const bus::System& system : bus_.directory().systems()) {
    systems_left_.push_back(system.address);
  }
  continue_with(&Sentry::look_at_systems);
}

void Sentry::note_parked(const engine::Queue& queue) {
  const auto groups = queue.parked_groups();
  findings_.problems.try_emplace(
      {std::string(bus::alert::parked), subject_of(queue)},
      fmt::format("'{}' has parked messages: {}", queue.name(),
                  groups.empty() ? Bytes() : Bytes(groups.front().cause)));
}

// Growth takes its rule's time to show, so the tracker need not wait for it again.
void Sentry::note_length(const engine::Queue& queue, std::map<uint64_t, link::Backlog>& before) {
  const auto rule = times_.find(bus::alert::queue_growing);
  if (rule == times_.end()) {
    return;
  }
  link::Backlog& backlog = backlogs_[queue.id()] = before[queue.id()];
  backlog.sample(queue, context_.clock.uptime(), 3 * rule->second.after);
  const bool grows = backlog.trend() == "growing";
  if (!grows && !bus_.alerts().is_open(rule->first, subject_of(queue))) {
    return;
  }
  const AlertKey key{rule->first, subject_of(queue)};
  const uint64_t length = link::Backlog::count_in(queue);
  if (findings_.lengths.size() == most_queue_findings) {
    findings_.has_all_queues = false;
    return;
  }
  findings_.lengths[key] = length;
  if (grows) {
    findings_.problems[key] =
        fmt::format("messages: {}, consumers: {}", length, queue.consumer_count());
  }
}

void Sentry::look_at_systems() {
  for (size_t count = 0; count < systems_a_turn && !systems_left_.empty(); ++count) {
    if (const bus::System* system = bus_.directory().find_system(systems_left_.back())) {
      const operations::Member member = operations::judge(bus_, roster_, *system);
      for (const operations::Problem& problem : member.problems) {
        note_problem(member.name, problem.code, problem.facts);
      }
      findings_.lengths[{"backlog", member.name}] = member.figures.at("waiting");
    }
    systems_left_.pop_back();
  }
  if (systems_left_.empty()) {
    add_more_(findings_);
  }
  continue_with(systems_left_.empty() ? &Sentry::settle : &Sentry::look_at_systems);
}

void Sentry::settle() {
  Times times = times_;
  if (const auto growth = times.find(bus::alert::queue_growing); growth != times.end()) {
    growth->second.after = 0ms;
  }
  if (tracker_.settle(findings_, times)) {
    findings_ = {};
    continue_with(&Sentry::look_at_nodes, interval_);
  } else {
    continue_with(&Sentry::settle);
  }
}

}  // namespace waybill::alerting
