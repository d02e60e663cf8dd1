// The open alerts by kind, what to do about each, and silences.
#include <ranges>

#include "telegram/talk.hpp"

namespace waybill::telegram {
namespace {

std::string silence_in_words(const Talk& talk, const json::value& silence) {
  const std::string kind = text_of(silence, "kind");
  const std::string subject = text_of(silence, "subject");
  std::string words(kind.empty() ? "" : definitions::alert_kind(kind).title.in(talk.language));
  words += words.empty() || subject.empty() ? subject : ", " + subject;
  return words.empty() ? talk.say({"All alerts", "Все оповещения"}) : words;
}

void add_silences(const Talk& talk, Screen& screen, const json::value& silences) {
  for (const json::value& silence : list_of(silences) | std::views::take(rows_a_page)) {
    const std::string words = silence_in_words(talk, silence);
    screen.add(talk.say({"🔕 {}, for {} more", "🔕 {}, ещё {}"}, verbatim(words),
                        talk.span_to(number_of(silence, "until"))));
    screen.add_row({{talk.say({"🔔 End: {}", "🔔 Включить: {}"}, words),
                     {"unmute", std::to_string(number_of(silence, "id"))}}});
  }
}

}  // namespace

void show_alerts(const Talk& asked) {
  const auto show = [](const Talk& talk, const json::value& alerts) {
    std::map<std::string, size_t> counts;
    for (const json::value& alert : list_of(alerts)) {
      ++counts[text_of(alert, "kind")];
    }
    Screen screen{{counts.empty() ? talk.say({"🟢 No open alerts", "🟢 Открытых оповещений нет"})
                                  : bold(talk.say({"Open alerts: {}", "Открытых оповещений: {}"},
                                                  list_of(alerts).size()))}};
    for (const auto& [name, count] : counts | std::views::take(definitions::alert_kinds().size())) {
      const definitions::AlertKind kind = definitions::alert_kind(name);
      screen.add_row({{fmt::format("{} {}: {}", mark_of(kind.severity_name()),
                                   kind.title.in(talk.language), count),
                       {"kind", name}}});
    }
    talk.call({{"silences"}}, [screen](const Talk& same, const json::value& silences) mutable {
      add_silences(same, screen, silences);
      same.show(std::move(screen));
    });
  };
  asked.call({{"alerts"}, {{"state", "open"}, {"columns", "kind"}}}, show);
}

// KIND PAGE
void show_alerts_of_kind(const Talk& asked) {
  const auto show = [](const Talk& talk, const json::value& page) {
    const std::string name = talk.argument(1);
    const definitions::AlertKind* kind = definitions::find_alert_kind(name);
    Screen screen{
        {fmt::format("{}: {}", kind != nullptr ? bold(talk.say(kind->title)) : verbatim(name),
                     number_of(page, "filtered_count"))}};
    if (kind != nullptr) {
      screen.add(talk.say(kind->advice));
      screen.add(verbatim(definitions::help_for(name)));
    }
    for (const json::value& alert : list_of(page, "items")) {
      const std::string subject = text_of(alert, "subject");
      screen.add();
      screen.add(talk.say({"{}{}, for {}", "{}{}, уже {}"},
                          part_of(alert, "silenced_until").is_null() ? "" : "🔕 ",
                          verbatim(subject), talk.span_to(number_of(alert, "raised_at"))));
      screen.add(verbatim(text_of(alert, "text")));
      if (const std::string system = text_of(alert, "system"); !system.empty()) {
        screen.add_row({{subject, {"member", system}}});
      }
    }
    screen.add_row(talk.pager(2, number_of(page, "page_count")));
    if (name == "messages-parked") {
      screen.add_row({talk.button({"Parked", "Отложенные"}, {"parked"})});
    }
    screen.add_row({talk.button({"🔕 1 h", "🔕 1 ч"}, {"mute", "1h", name}),
                    talk.button({"🔕 8 h", "🔕 8 ч"}, {"mute", "8h", name})});
    talk.show(std::move(screen), {"alerts"});
  };
  asked.call(asked.page_of("alerts", 2, {{"state", "open"}, {"kind", asked.argument(1)}}), show);
}

// SPAN KIND SUBJECT
void add_silence(const Talk& asked) {
  const json::object silence{
      {"for", asked.argument(1)}, {"kind", asked.argument(2)}, {"subject", asked.argument(3)}};
  if (asked.argument(2).empty() && asked.argument(3).empty()) {  // typed, and too easily
    show_alerts(asked);
    return;
  }
  asked.call({.path = {"silences"}, .method = "POST", .body = silence},
             [](const Talk& talk, const json::value& /*made*/) { show_alerts(talk); });
}

// ID
void end_silence(const Talk& asked) {
  asked.call(
      {.path = {"silences", asked.argument(1)}, .method = "DELETE"},
      [](const Talk& talk, const json::value& /*nothing*/) { show_alerts(talk); },
      asked.say({"That silence is over already.", "Эта тишина уже закончилась."}));
}

}  // namespace waybill::telegram
