// The fullest queues, and one queue's load as a chart.
#include <ranges>

#include "telegram/talk.hpp"

namespace waybill::telegram {
namespace {

constexpr std::array<Duration, 4> chart_spans{20min, 1h, 8h, 24h};
constexpr int64_t chart_points = 240;
constexpr int64_t time_marks = 4;

std::vector<double> samples_of(const json::value& queue, Bytes figure) {
  std::vector<double> values;
  for (const json::value& one :
       list_of(queue, fmt::format("{}_details.samples", figure)) | std::views::reverse) {
    values.push_back(static_cast<double>(number_of(one, "sample")));
  }
  values.resize(chart_points + 1);  // a queue that has never been used has none
  return values;
}

std::vector<double> rates_of(const json::value& queue, Bytes counter, Duration span) {
  const std::vector<double> counts = samples_of(queue, fmt::format("message_stats.{}", counter));
  const auto step = static_cast<double>(span / chart_points / 1s);
  std::vector<double> rates;
  for (size_t at = 1; at < counts.size(); ++at) {
    rates.push_back(std::max(counts[at] - counts[at - 1], 0.0) / step);
  }
  return rates;
}

Chart chart_of(const Talk& talk, const json::value& queue, Duration span) {
  Chart chart{
      {{talk.say({"Messages", "Сообщений"}),
        {{talk.say({"Waiting", "Ожидают"}), samples_of(queue, "messages_ready")},
         {talk.say({"In flight", "В пути"}), samples_of(queue, "messages_unacknowledged")}}},
       {talk.say({"A second", "В секунду"}),
        {{talk.say({"In", "Пришло"}), rates_of(queue, "publish", span)},
         {talk.say({"Out", "Ушло"}), rates_of(queue, "deliver_get", span)}}}}};
  for (int64_t left = time_marks; left > 0; --left) {
    chart.times.push_back("−" + operations::span_in_words(span * left / time_marks, talk.language));
  }
  chart.times.push_back(talk.say({"now", "сейчас"}));
  return chart;
}

}  // namespace

// TEXT PAGE
void show_queues(const Talk& asked) {
  const auto show = [](const Talk& talk, const json::value& page) {
    Screen screen{{talk.say({"Queues found: {}, the fullest first. To search, send /queue TEXT.",
                             "Найдено очередей: {}, сначала самые длинные. "
                             "Для поиска отправьте /queue ТЕКСТ."},
                            number_of(page, "filtered_count"))}};
    for (const json::value& queue : list_of(page, "items")) {
      const std::string host = text_of(queue, "vhost");
      const std::string name = text_of(queue, "name");
      screen.add_row({{fmt::format("{} · {}{}", number_of(queue, "messages"), name,
                                   host == "/" ? "" : " (" + host + ")"),
                       {"load", host, name}}});
    }
    screen.add_row(talk.pager(2, number_of(page, "page_count")));
    talk.show(std::move(screen));
  };
  asked.call(asked.page_of("queues", 2,
                           {{"name", asked.argument(1)},
                            {"columns", "vhost,name,messages"},
                            {"sort", "messages"},
                            {"sort_reverse", "true"}}),
             show);
}

// VHOST QUEUE MINUTES
void show_load(const Talk& asked) {
  const Duration wanted = asked.number_argument(3, 0) * 1min;
  const Duration span = std::ranges::count(chart_spans, wanted) > 0 ? wanted : 1h;
  const auto show = [span](const Talk& talk, const json::value& queue) {
    Screen screen{
        {verbatim(talk.argument(2)),
         talk.say({"Waiting: {}. In flight: {}. Parked: {}. Consumers: {}.",
                   "Ожидают: {}. В пути: {}. Отложено: {}. Потребителей: {}."},
                  number_of(queue, "messages_ready"), number_of(queue, "messages_unacknowledged"),
                  number_of(queue, "messages_parked"), number_of(queue, "consumers"))}};
    screen.add_row({});
    for (const Duration other : chart_spans) {
      screen.rows.back().push_back(
          {operations::span_in_words(other, talk.language),
           {"load", talk.argument(1), talk.argument(2), std::to_string(other / 1min)}});
    }
    talk.show_with_chart(std::move(screen), chart_of(talk, queue, span));
  };
  const std::string age = std::to_string(span / 1s);
  const std::string step = std::to_string(span / chart_points / 1s);
  asked.call({{"queues", asked.argument(1), asked.argument(2)},
              {{"lengths_age", age},
               {"lengths_incr", step},
               {"msg_rates_age", age},
               {"msg_rates_incr", step}}},
             show, asked.say({"There is no such queue.", "Такой очереди нет."}));
}

}  // namespace waybill::telegram
