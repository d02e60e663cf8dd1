#include "link/health.hpp"

#include "base/encodings.hpp"
#include "base/text.hpp"

namespace waybill::link {
namespace {

constexpr uint32_t windows_of_growth = 5;
constexpr size_t most_connectors = 32;
constexpr size_t longest_name = 255;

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

Duration notable_skew(Duration skew) {
  constexpr Duration least = 2s;
  return std::chrono::abs(skew) > least ? skew : 0ms;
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
  const Duration error = notable_skew(skew);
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

}  // namespace waybill::link
