#include "link/health.hpp"

#include <fmt/format.h>

#include "base/encodings.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"

namespace waybill::link {
namespace {

constexpr uint32_t windows_of_growth = 5;
constexpr size_t most_connectors = 32;
constexpr size_t longest_name = 255;
constexpr Duration most_skew = 30s;
// Less than this is no more than a bad link can make of right clocks.
constexpr Duration least_skew = 2s;

// The first choice stands for anything else.
Bytes said_choice(const json::value& said, Bytes key, std::initializer_list<Bytes> choices) {
  const auto* found = std::ranges::find(choices, said_text(said, key));
  return found != choices.end() ? *found : *choices.begin();
}

json::object read_state(const json::value& said, std::initializer_list<Bytes> states) {
  return {{"state", said_choice(said, "state", states)}, {"cause", said_text(said, "cause")}};
}

json::value read_command(const json::value& said, Duration skew) {
  if (!said.is_object()) {
    return nullptr;
  }
  json::object command = read_state(said, {"running", "failed"});
  for (const Bytes key : {"id", "source", "step"}) {
    command[key] = said_text(said, key, longest_name);
  }
  command["since"] = said_time(said, "since", skew);
  return command;
}

json::object read_connector(const json::value& said, Duration skew) {
  json::object connector = read_state(said, {"starting", "ok", "waiting", "failing"});
  connector.insert({{"role", said_choice(said, "role", {"source", "recipient"})},
                    {"kind", said_text(said, "kind", longest_name)},
                    {"name", said_text(said, "name", longest_name)},
                    {"since", said_time(said, "since", skew)},
                    {"last_success", said_time(said, "last_success", skew)}});
  if (connector["role"] == "source") {
    connector.insert({{"sent", said_number(said, "sent")},
                      {"refused", said_number(said, "refused")},
                      {"last_refusal", said_text(said, "last_refusal")}});
  }
  return connector;
}

std::string roughly(Duration span) {
  constexpr std::array<std::pair<Duration, Bytes>, 3> units{
      {{24h, "days"}, {1h, "h"}, {1min, "min"}}};
  for (const auto& [unit, name] : units) {
    if (span + unit / 10 >= 2 * unit) {
      return fmt::format("{} {}", (span + unit / 2) / unit, name);
    }
  }
  return fmt::format("{} s", span / 1s);
}

Problem failure(Bytes code, Bytes part, json::object facts, std::string words) {
  return {code, part, true, std::move(facts), std::move(words)};
}

json::object room_on(const json::value& disk) {
  return {{"free", said_number(disk, "free")}, {"total", said_number(disk, "total")}};
}

json::object since_and_cause(const json::value& said) {
  return {{"since", said_at(said, "since")}, {"cause", said_text(said, "cause")}};
}

bool is_down(const json::value& health, Bytes part) {
  return said_at(health.at(part), "state") == "down";
}

// With one of these, all else that is known of the adapter is stale.
std::optional<Problem> loss_of_contact(const json::value& health) {
  const json::value& link = health.at("link");
  if (const json::value& rival = said_at(link, "rivals"); rival.is_string()) {
    return failure("rival-adapters", "link", {{"cause", rival}}, std::string(rival.get_string()));
  }
  if (is_down(health, "adapter")) {
    return failure("adapter-stopped", "adapter", {{"since", said_at(link, "since")}},
                   "the adapter has been stopped");
  }
  if (is_down(health, "link")) {
    return failure("link-down", "link", since_and_cause(link),
                   "the link is down: " + said_text(link, "cause"));
  }
  return std::nullopt;
}

void add_adapter_failures(std::vector<Problem>& problems, const json::value& health) {
  if (const json::value& disk = health.at("disk"); said_at(disk, "state") == "full") {
    problems.push_back(failure("adapter-disk-full", "adapter", room_on(disk),
                               "the adapter's disk is full, so it takes no messages"));
  }
  if (const json::value& command = said_at(health.at("adapter"), "command");
      said_at(command, "state") == "failed") {
    problems.push_back(
        failure("command-failed", "adapter", since_and_cause(command),
                "the adapter is blocked by a failed command: " + said_text(command, "cause")));
    problems.back().facts["step"] = said_text(command, "step");
  }
}

// The first that holds, since each of them explains those after it.
std::optional<Problem> failure_at_system(const json::value& health) {
  const auto cause = [&](Bytes part) { return said_text(health.at(part), "cause"); };
  if (is_down(health, "publication")) {
    return failure("publication-down", "publication", {{"cause", cause("publication")}},
                   "the publication is down: " + cause("publication"));
  }
  if (is_down(health, "system")) {
    return failure("system-down", "system", {{"cause", cause("system")}},
                   "the system behind the publication is down: " + cause("system"));
  }
  for (const json::value& connector : health.at("connectors").as_array()) {
    if (connector.at("state") == "failing") {
      json::object facts = since_and_cause(connector);
      facts["role"] = connector.at("role");
      facts["connector"] = connector.at("name");
      return failure("connector-failing", "system", std::move(facts),
                     fmt::format("the {} '{}' fails: {}", said_text(connector, "role"),
                                 said_text(connector, "name"), said_text(connector, "cause")));
    }
  }
  if (is_down(health, "delivery")) {
    return failure("delivery-failing", "system", since_and_cause(health.at("delivery")),
                   "messages cannot be delivered: " + cause("delivery"));
  }
  return std::nullopt;
}

void add_adapter_warnings(std::vector<Problem>& problems, const json::value& health) {
  if (const json::value& disk = health.at("disk"); said_at(disk, "state") == "filling") {
    problems.push_back({"adapter-disk-filling", "adapter", false, room_on(disk),
                        fmt::format("the adapter's disk is filling: {} of {} are free",
                                    format_size(said_number(disk, "free")),
                                    format_size(said_number(disk, "total")))});
  }
  if (const json::value& said = health.at("clock_skew_ms"); said.is_int64()) {
    if (const Duration skew(said.get_int64()); std::chrono::abs(skew) > most_skew) {
      problems.push_back(
          {"clock-off", "adapter", false, json::object{{"skew_ms", said}},
           fmt::format("the adapter's clock is {} {}", roughly(std::chrono::abs(skew)),
                       skew > 0ms ? "ahead" : "behind")});
    }
  }
}

void add_backlog_warnings(std::vector<Problem>& problems, const json::value& health) {
  constexpr std::array<std::pair<Bytes, Bytes>, 3> backlogs{
      {{"to_hub", "for the hub"}, {"to_system", "for the system"}, {"at_hub", "at the hub"}}};
  const bool has_link = said_at(health.at("link"), "state") != "none";
  for (const auto& [key, where] : backlogs) {
    const std::string trend = said_text(health.at("backlog_trend"), key);
    if (!trend.empty() && (key == "to_hub" || health.at("paused") == false)) {
      const int64_t count = said_number(health.at("backlog"), key);
      problems.push_back({trend == "old" ? "backlog-old" : "backlog-growing",
                          has_link && key != "to_system" ? "link" : "system", false,
                          json::object{{"where", key}, {"count", count}},
                          fmt::format("the backlog {} is {} ({} waiting)", where, trend, count)});
    }
  }
}

}  // namespace

uint64_t Backlog::count_in(const engine::Queue& queue) {
  return queue.count_all() - queue.count(Part::parked) - queue.count(Part::original);
}

void Backlog::sample(const engine::Queue& queue, Duration uptime, Duration age) {
  const uint64_t count = count_in(queue);
  if (const uint64_t before = std::exchange(count_, count); before == 0 || count < before) {
    moved_at_ = uptime;
  }
  least_ = std::min(least_, count);
  if (uptime >= window_end_) {
    rises_ = least_ > least_before_ ? rises_ + 1 : 0;
    least_before_ = std::exchange(least_, count);
    window_end_ = uptime + age / (3 * windows_of_growth);
  }
  const bool grows = rises_ >= windows_of_growth && count >= least_that_grows;
  const bool is_old = count > 0 && uptime - moved_at_ >= age;
  trend_ = is_old ? "old" : "";
  trend_ = grows ? "growing" : trend_;
}

json::object describe_system(bus::Bus& bus, const bus::System& system) {
  json::object health = bus.connectors->describe_publication(system);
  const auto progress = bus.progress_of(system.address);
  const bool is_down = progress && progress->unreachable_since;
  const Bytes calm = progress ? "up" : "none";
  health["delivery"] = {{"state", is_down ? "down" : calm},
                        {"cause", is_down ? progress->cause : ""}};
  health["connectors"] = bus.connectors->describe(system);
  return health;
}

const json::value& said_at(const json::value& said, Bytes key) {
  static const json::value nothing;
  const json::value* found = said.is_object() ? said.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : nothing;
}

std::string said_text(const json::value& said, Bytes key, size_t longest) {
  const json::string* text = said_at(said, key).if_string();
  const Bytes start = cut_between_characters(text != nullptr ? Bytes(*text) : Bytes(), longest);
  return std::string(
      cut_between_characters(escape_controls(to_valid_utf8(std::string(start))), longest));
}

int64_t said_number(const json::value& said, Bytes key) {
  const int64_t* number = said_at(said, key).if_int64();
  return number != nullptr ? std::max<int64_t>(*number, 0) : 0;
}

json::value said_time(const json::value& said, Bytes key, Duration skew) {
  const int64_t time = std::min<int64_t>(said_number(said, key), storage::never_ms);
  const Duration error = std::chrono::abs(skew) > least_skew ? skew : 0ms;
  return time > 0 ? json::value(std::max<int64_t>(time - error.count(), 0)) : json::value();
}

json::object read_health(const json::value& said, Duration skew) {
  json::array connectors;
  if (const json::array* all = said_at(said, "connectors").if_array()) {
    for (const json::value& one : *all | std::views::take(most_connectors)) {
      connectors.push_back(read_connector(one, skew));
    }
  }
  json::object backlog;
  json::object trends;
  for (const Bytes key : {"to_hub", "to_system"}) {
    backlog[key] = said_number(said_at(said, "backlog"), key);
    trends[key] = said_choice(said_at(said, "backlog_trend"), key, {"", "old", "growing"});
  }
  const json::value command = read_command(said_at(said, "command"), skew);
  const json::value& disk = said_at(said, "disk");
  return {
      {"adapter",
       {{"state", "up"},
        {"version", said_text(said, "version", longest_name)},
        {"started_at", said_time(said, "started_at", skew)},
        {"blocked", command.is_object()},
        {"command", command}}},
      {"publication", read_state(said_at(said, "publication"), {"unknown", "none", "up", "down"})},
      {"system", read_state(said_at(said, "system"), {"unknown", "up", "down"})},
      {"delivery", read_state(said_at(said, "delivery"), {"none", "up", "down"})},
      {"backlog", std::move(backlog)},
      {"backlog_trend", std::move(trends)},
      {"disk",
       {{"state", said_choice(disk, "state", {"ok", "filling", "full"})},
        {"free", said_number(disk, "free")},
        {"total", said_number(disk, "total")}}},
      {"clock_skew_ms", skew.count()},
      {"connectors", std::move(connectors)}};
}

std::vector<Problem> problems_in(const json::value& health) {
  if (auto loss = loss_of_contact(health)) {
    return {std::move(*loss)};
  }
  std::vector<Problem> problems;
  add_adapter_failures(problems, health);
  if (auto found = failure_at_system(health)) {
    problems.push_back(std::move(*found));
  }
  const bool has_failed = !problems.empty();
  add_adapter_warnings(problems, health);
  if (!has_failed) {
    add_backlog_warnings(problems, health);
  }
  return problems;
}

Verdict judge_health(const json::value& health) {
  if (const std::vector<Problem> problems = problems_in(health); !problems.empty()) {
    const auto words = problems | std::views::transform(&Problem::words);
    return problems.front().is_failure ? Verdict{"failed", words.front()}
                                       : Verdict{"warning", fmt::to_string(fmt::join(words, "; "))};
  }
  if (const json::value& command = said_at(health.at("adapter"), "command"); command.is_object()) {
    return {"ok", "the adapter is blocked while a command runs " + said_text(command, "step")};
  }
  return {"ok", health.at("paused") == true ? "the system is paused" : ""};
}

}  // namespace waybill::link
