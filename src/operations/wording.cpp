#include "operations/wording.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "base/quantities.hpp"

namespace waybill::operations {

Bytes alert_kind_of(Bytes code, const json::object& facts) {
  static const std::map<Bytes, Bytes> others{
      {"link-down", "adapter-offline"},    {"adapter-stopped", "adapter-offline"},
      {"backlog-old", "backlog"},          {"backlog-growing", "backlog"},
      {"journal-unheld", "journal-down"},  {"journal-failing", "journal-down"},
      {"journal-starting", "journal-down"}};
  if (code == "connector-failing") {
    return facts.at("role") == "source" ? "source-failing" : "delivery-failing";
  }
  const auto found = others.find(code);
  return found != others.end() ? found->second : code;
}

Phrase title_of(Bytes code) {
  static const std::map<Bytes, Phrase> own{
      {"adapter-stopped", {"The adapter is stopped", "Адаптер остановлен"}},
      {"backlog-old", {"The backlog does not move", "Очередь не движется"}},
      {"backlog-growing", {"The backlog is growing", "Очередь растёт"}},
      {"connector-failing", {"A connector is failing", "Сбой коннектора"}},
      {"messages-retrying", {"Waiting for another attempt", "Ждут повторной попытки"}},
      {"node-leaving", {"A node is handing its work over", "Узел передаёт свою работу"}},
      {"node-stopping", {"The broker is stopping", "Брокер останавливается"}}};
  const auto found = own.find(code);
  return found != own.end() ? found->second
                            : definitions::alert_kind(alert_kind_of(code, {})).title;
}

std::string details_of(const json::object& facts, Language language) {
  std::vector<std::string> details;
  const auto add = [&](Bytes key, const Phrase& pattern, const auto& word) {
    if (const json::value* fact = facts.if_contains(key); fact != nullptr && fact->is_number()) {
      details.push_back(
          fmt::format(fmt::runtime(pattern.in(language)), word(fact->to_number<int64_t>())));
    }
  };
  const auto add_text = [&](Bytes key) {
    if (const json::value* fact = facts.if_contains(key);
        fact != nullptr && fact->is_string() && *fact != "") {
      details.emplace_back(fact->get_string());
    }
  };
  add_text("connector");
  add_text("step");
  add("count", {"messages: {}", "сообщений: {}"}, std::identity());
  add("free", {"{} free", "свободно {}"}, format_size);
  add("used", {"{}% used", "занято {}%"}, [&](int64_t used) {
    return used * 100 / std::max<int64_t>(facts.at("limit").to_number<int64_t>(), 1);
  });
  add("skew_ms", {"by {}", "на {}"},
      [&](int64_t skew) { return span_in_words(Duration(std::abs(skew)), language); });
  add("expires_at", {"valid until {}", "действует до {}"},
      [](int64_t time) { return fmt::format("{:%Y-%m-%d}", fmt::gmtime(time / 1000)); });
  add_text("cause");
  return fmt::to_string(fmt::join(details, ", "));
}

std::string span_in_words(Duration span, Language language) {
  constexpr auto units = std::to_array<std::pair<Duration, Phrase>>(
      {{24h, {"d", "дн"}}, {1h, {"h", "ч"}}, {1min, {"min", "мин"}}});
  for (const auto& [unit, name] : units) {
    if (span >= 2 * unit || span == unit) {
      return fmt::format("{} {}", span / unit, name.in(language));
    }
  }
  return fmt::format("{} {}", std::max(span, 0ms) / 1s, Phrase{"s", "с"}.in(language));
}

}  // namespace waybill::operations
