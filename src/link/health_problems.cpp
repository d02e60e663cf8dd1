// What is wrong with a system, by the description of its health.
#include <fmt/format.h>

#include "base/quantities.hpp"
#include "link/health.hpp"

namespace waybill::link {
namespace {

constexpr Duration most_skew = 30s;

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
