#include "alerting/news.hpp"

#include <ranges>

#include <fmt/format.h>

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "telegram/talk.hpp"

namespace waybill::alerting {
namespace {

using definitions::Phrase;
using telegram::say;
using telegram::verbatim;

// A phone's screen is small, and every kind must find room in one message.
constexpr size_t named_in_chat = 12;
constexpr size_t kinds_in_full = 3;
constexpr size_t most_in_json = 1000;

constexpr Phrase test_words{"This is a test: alerts will reach you here.",
                            "Это проверка: оповещения будут приходить сюда."};
constexpr Phrase more_words{"and {} more", "и ещё {}"};

struct Section {
  std::string heading(definitions::Language language) const {
    return say(
        language, is_over ? Phrase{"Resolved: {}{}", "Устранено: {}{}"} : Phrase{"{}{}", "{}{}"},
        kind.title.in(language), alerts.size() > 1 ? fmt::format(" ({})", alerts.size()) : "");
  }

  definitions::AlertKind kind;
  bool is_over;
  std::vector<const bus::Alert*> alerts;
};

// The gravest first, and what is over last.
std::vector<Section> sections_of(const News& news) {
  std::map<std::tuple<bool, int, Bytes>, Section> ordered;
  for (const auto* alerts : {&news.fired, &news.resolved}) {
    const bool is_over = alerts == &news.resolved;
    for (const bus::Alert& alert : *alerts) {
      const definitions::AlertKind kind = definitions::alert_kind(alert.kind);
      const std::tuple rank{is_over, -std::to_underlying(kind.severity), kind.name};
      ordered.try_emplace(rank, Section{kind, is_over}).first->second.alerts.push_back(&alert);
    }
  }
  const auto all = ordered | std::views::values;
  return {all.begin(), all.end()};
}

std::string name_in(const News& news, const bus::Alert& alert) {
  const auto found = news.descriptions.find(alert.subject);
  return found == news.descriptions.end() ? alert.subject : alert.subject + " · " + found->second;
}

std::string as_one_line(const std::string& text) {
  return escape_controls(to_valid_utf8(text));
}

json::array as_list(const News& news, const std::vector<bus::Alert>& alerts) {
  json::array list;
  for (const bus::Alert& alert : alerts | std::views::take(most_in_json)) {
    json::object one = alert.to_json();
    one["title"] = definitions::alert_kind(alert.kind).title.in(news.language);
    list.push_back(std::move(one));
  }
  return list;
}

}  // namespace

std::string News::summary() const {
  std::vector<std::string> headings;
  for (const Section& section : sections_of(*this)) {
    headings.push_back(section.heading(language));
  }
  return is_empty() ? say(language, test_words) : fmt::to_string(fmt::join(headings, "; "));
}

std::string News::as_letter() const {
  std::string text = is_empty() ? summary() + "\n" : "";
  for (const Section& section : sections_of(*this)) {
    text += section.heading(language) + "\n\n";
    for (const bus::Alert* alert : section.alerts | std::views::take(most_named)) {
      text += fmt::format("  {}{}\n", as_one_line(name_in(*this, *alert)),
                          section.is_over ? "" : ": " + as_one_line(alert->text));
    }
    if (section.alerts.size() > most_named) {
      text += fmt::format("  {}\n", say(language, more_words, section.alerts.size() - most_named));
    }
    if (!section.is_over) {
      text += say(language, {"\nWhat to do: {}\n{}\n", "\nЧто делать: {}\n{}\n"},
                  section.kind.advice.in(language), definitions::help_for(section.kind.name));
    }
    text += "\n\n";
  }
  return console_url.empty() ? text : fmt::format("{}{}/#/alerts?state=open\n", text, console_url);
}

telegram::Screen News::as_screen() const {
  telegram::Screen screen;
  const std::vector<Section> sections = sections_of(*this);
  const bool is_brief = sections.size() > kinds_in_full;
  const size_t named = named_in_chat / std::max<size_t>(sections.size(), 1);
  for (const Section& section : sections) {
    const std::string heading = section.heading(language);
    screen.add(fmt::format("{} {}",
                           telegram::mark_of(section.is_over ? "ok" : section.kind.severity_name()),
                           telegram::bold(heading)));
    for (const bus::Alert* alert : section.alerts | std::views::take(named)) {
      screen.add(verbatim(name_in(*this, *alert), 100));
    }
    if (named > 0 && section.alerts.size() > named) {
      screen.add(say(language, more_words, section.alerts.size() - named));
    }
    if (section.is_over) {
      continue;
    }
    if (const std::string& text = section.alerts.front()->text; !is_brief) {
      if (!text.empty()) {
        screen.add("↳ " + verbatim(text));
      }
      screen.add(std::string(section.kind.advice.in(language)));
      screen.add();
    }
    if (screen.rows.size() < telegram::rows_a_page && section.kind.name.size() < 48) {
      screen.add_row({{heading, {"kind", std::string(section.kind.name)}}});
    }
  }
  if (is_empty()) {
    screen.add(summary());
  }
  screen.add(verbatim(source));
  screen.add_row({{say(language, {"Status", "Состояние"}), {"status"}}});
  return screen;
}

json::object News::as_json() const {
  json::object all{{"source", source},
                   {"text", summary()},
                   {"fired_count", fired.size()},
                   {"resolved_count", resolved.size()}};
  all["fired"] = as_list(*this, fired);
  all["resolved"] = as_list(*this, resolved);
  return all;
}

}  // namespace waybill::alerting
