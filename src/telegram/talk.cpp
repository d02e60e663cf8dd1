#include "telegram/talk.hpp"

#include "base/text.hpp"
#include "link/health.hpp"
#include "telegram/bot.hpp"

namespace waybill::telegram {

const json::value& part_of(const json::value& value, Bytes path) {
  const size_t dot = path.find('.');
  const json::value& first = path.empty() ? value : link::said_at(value, path.substr(0, dot));
  return dot == Bytes::npos ? first : part_of(first, path.substr(dot + 1));
}

std::string text_of(const json::value& value, Bytes path) {
  const json::string* text = part_of(value, path).if_string();
  return text != nullptr ? std::string(*text) : std::string();
}

int64_t number_of(const json::value& value, Bytes path) {
  const int64_t* number = part_of(value, path).if_int64();
  return number != nullptr ? *number : 0;
}

std::span<const json::value> list_of(const json::value& value, Bytes path) {
  const json::array* list = part_of(value, path).if_array();
  return list != nullptr ? std::span(list->data(), list->size()) : std::span<const json::value>();
}

Bytes mark_of(Bytes state) {
  static const std::map<Bytes, Bytes> marks{
      {"ok", "🟢"},       {"delivered", "🟢"}, {"warning", "🟡"},
      {"retrying", "🟡"}, {"failed", "🔴"},    {"critical", "🔴"},
      {"parked", "🔴"},   {"waiting", "🔵"},   {"in-flight", "🔵"}};
  return marks.contains(state) ? marks.at(state) : "⚪";
}

int64_t Talk::number_argument(size_t number, int64_t fallback) const {
  const auto given = parse_number<int32_t>(argument(number));
  return given && *given > 0 ? *given : fallback;
}

std::string Talk::span_to(int64_t time) const {
  return operations::span_in_words(std::chrono::abs(now - Time(Duration(time))), language);
}

void Talk::call(operations::ApiRequest request, Then then, std::string if_missing) const {
  const auto take = [talk = *this, then = std::move(then),
                     if_missing = std::move(if_missing)](const operations::ApiAnswer& answer) {
    if (answer.is_success()) {
      then(talk, answer.body);
      return;
    }
    const std::string reason = verbatim(text_of(answer.body, "reason"));
    const std::string tag = text_of(answer.body, "needed_tag");
    if (answer.status == 404 && !if_missing.empty()) {
      talk.show({{if_missing}});
    } else if (!tag.empty()) {
      talk.show({{talk.say({"⛔ Your user may not do this: it needs the tag {}",
                            "⛔ У вас нет на это прав: нужен тег {}"},
                           verbatim(tag))}});
    } else if (answer.status == 401) {
      talk.show({{talk.say({"⛔ Your user may not do this: {}", "⛔ У вас нет на это прав: {}"},
                           reason)}});
    } else {
      talk.show({{talk.say({"⚠️ That did not work: {}", "⚠️ Не получилось: {}"}, reason)}});
    }
  };
  if (const auto living = bot.lock()) {
    living->call_as(person, std::move(request), take);
  }
}

void Talk::show(Screen screen, Action back) const {
  std::vector<Button> last;
  if (!back.empty()) {
    last.push_back(button({"‹ Back", "‹ Назад"}, std::move(back)));
  }
  if (action.front() != "menu") {
    last.push_back(button({"Menu", "Меню"}, {"menu"}));
  }
  screen.add_row(std::move(last));
  if (const auto living = bot.lock()) {
    living->send(person, screen, replaces);
  }
}

void Talk::show_with_chart(Screen screen, Chart chart) const {
  if (const auto living = bot.lock()) {
    living->draw(std::move(chart),
                 [talk = *this, screen = std::move(screen)](Result<std::string> png) mutable {
                   if (png) {
                     screen.photo = std::move(*png);
                   } else {
                     screen.add("⚠️ " + verbatim(png.error().text));
                   }
                   talk.show(std::move(screen));
                 });
  }
}

void Talk::confirm(Screen question, const Phrase& yes, Action deed, Action back) const {
  question.add_row({button(yes, std::move(deed)), button({"Cancel", "Отмена"}, std::move(back))});
  show(std::move(question));
}

operations::ApiRequest Talk::page_of(std::string list, size_t place,
                                     decltype(operations::ApiRequest::query) query) const {
  query["page"] = std::to_string(number_argument(place, 1));
  query["page_size"] = std::to_string(rows_a_page);
  return {{std::move(list)}, std::move(query)};
}

std::vector<Button> Talk::pager(size_t place, int64_t page_count) const {
  std::vector<Button> row;
  const int64_t page = number_argument(place, 1);
  for (const int64_t other : {page - 1, page + 1}) {
    if (other >= 1 && other <= page_count) {
      Action turn = action;
      turn.resize(std::max(turn.size(), place + 1));
      turn[place] = std::to_string(other);
      row.push_back({fmt::format("{} {}/{}", other < page ? "«" : "»", other, page_count), turn});
    }
  }
  return row;
}

}  // namespace waybill::telegram
