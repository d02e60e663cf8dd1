#include "api/view.hpp"

#include <boost/algorithm/string/split.hpp>

namespace waybill::api {
namespace {

using engine::Count;
using engine::Meter;
using std::chrono::seconds;

constexpr int64_t most_samples_a_row = 1500;

// A figure of RabbitMQ's, which is the sum of some of our counts.
struct Figure {
  Bytes name;
  std::vector<Count> counts;

  uint64_t in(const Meter::Counts& all) const {
    uint64_t sum = 0;
    for (const Count count : counts) {
      sum += all[count];
    }
    return sum;
  }
};

Result<Selection::Range> range_of(const Call& call, Bytes name) {
  const int64_t most = Meter::memory.count();
  const auto age = call.query_number(fmt::format("{}_age", name), 0, 1, most);
  const auto step =
      call.query_number(fmt::format("{}_incr", name), Meter::interval.count(), 1, most);
  WAYBILL_TRY(age);
  WAYBILL_TRY(step);
  if (*age / *step > most_samples_a_row) {
    return fail(Errc::malformed, "{0}_age over {0}_incr asks for more than {1} samples", name,
                most_samples_a_row);
  }
  return Selection::Range{seconds(*age), seconds(*step)};
}

// Newest first, on whole multiples of the step, as RabbitMQ has them.
void add_samples(json::object& details, const Figure& figure,
                 const std::vector<Meter::Sample>& history, const Selection::Range& range,
                 const Clock& clock) {
  const Duration now = clock.now().time_since_epoch();
  const Duration newest = now / range.step * range.step;
  json::array samples;
  auto known = history.rbegin();
  double sum = 0;
  for (Duration at = newest; newest - at <= range.age; at -= range.step) {
    while (known != history.rend() && known->uptime > clock.uptime() - (now - at) && at != newest) {
      ++known;
    }
    const uint64_t value = known != history.rend() ? figure.in(known->counts) : 0;
    samples.push_back({{"sample", value}, {"timestamp", at.count()}});
    sum += static_cast<double>(value);
  }
  const auto sample = [](const json::value& one) { return one.at("sample").to_number<double>(); };
  const auto span =
      static_cast<double>(std::max<size_t>(samples.size() - 1, 1) * range.step.count());
  details["avg_rate"] = (sample(samples.front()) - sample(samples.back())) / span;
  details["avg"] = sum / static_cast<double>(samples.size());
  details["samples"] = std::move(samples);
}

template <typename Set>
void set_figures(const std::vector<Figure>& figures, const Meter& meter,
                 const Selection::Range& range, const Clock& clock, Set set) {
  const auto history = range.age > 0s ? meter.history() : std::vector<Meter::Sample>();
  for (const Figure& figure : figures) {
    set(figure.name, [&] { return json::value(figure.in(meter.counts())); });
    set(std::string(figure.name) + "_details", [&] {
      double rate = 0;
      for (const Count count : figure.counts) {
        rate += meter.rate(count);
      }
      json::object details;
      details["rate"] = rate;
      if (range.age > 0s) {
        add_samples(details, figure, history, range, clock);
      }
      return json::value(std::move(details));
    });
  }
}

}  // namespace

Result<Selection> Selection::of(const Call& call) {
  Selection selection{.clock = &call.engine().context().clock};
  if (const auto columns = call.query("columns"); columns && !columns->empty()) {
    boost::split(selection.columns, *columns, [](char letter) { return letter == ','; });
  }
  const auto rates = range_of(call, "msg_rates");
  const auto lengths = range_of(call, "lengths");
  WAYBILL_TRY(rates);
  WAYBILL_TRY(lengths);
  selection.rates = *rates;
  selection.lengths = *lengths;
  return selection;
}

bool View::wants(Bytes key) const {
  return selection_.columns.empty() || std::ranges::any_of(selection_.columns, [&](Bytes column) {
           return column.starts_with(key) &&
                  (column.size() == key.size() || column[key.size()] == '.');
         });
}

void View::set_all(const json::object& fields) {
  for (const auto& field : fields) {
    set(field.key(), field.value());
  }
}

void View::set_lengths(const Meter& meter) {
  static const std::vector<Figure> figures{{"messages", {Count::ready, Count::unacknowledged}},
                                           {"messages_ready", {Count::ready}},
                                           {"messages_unacknowledged", {Count::unacknowledged}}};
  set_figures(figures, meter, selection_.lengths, *selection_.clock,
              [&](Bytes key, const auto& make) {
                if (wants(key)) {
                  object_[key] = make();
                }
              });
}

void View::set_bytes(const Meter& meter) {
  static const std::vector<Figure> figures{{"recv_oct", {Count::bytes_received}},
                                           {"send_oct", {Count::bytes_sent}}};
  set_figures(figures, meter, {}, *selection_.clock,
              [&](Bytes key, const auto& make) { set(key, make()); });
}

void View::set_message_stats(const Meter& meter, bool of_exchange) {
  static const std::vector<Figure> routed{{"publish_in", {Count::publish}},
                                          {"publish_out", {Count::publish_out}}};
  static const std::vector<Figure> passed{
      {"publish", {Count::publish}},
      {"deliver", {Count::deliver}},
      {"deliver_no_ack", {Count::deliver_no_ack}},
      {"get", {Count::get}},
      {"get_no_ack", {Count::get_no_ack}},
      {"deliver_get", {Count::deliver, Count::deliver_no_ack, Count::get, Count::get_no_ack}},
      {"ack", {Count::ack}},
      {"redeliver", {Count::redeliver}},
      {"drop_unroutable", {Count::drop_unroutable}},
      {"return_unroutable", {Count::return_unroutable}}};
  if (!wants("message_stats") || meter.counts() == Meter::Counts{}) {
    return;
  }
  json::object& stats = object_["message_stats"].emplace_object();
  set_figures(of_exchange ? routed : passed, meter, selection_.rates, *selection_.clock,
              [&](Bytes key, const auto& make) { stats[key] = make(); });
}

json::object View::take() {
  if (std::ranges::none_of(selection_.columns, [](Bytes column) { return column.contains('.'); })) {
    return std::move(object_);
  }
  json::object narrowed;
  for (const std::string& column : selection_.columns) {
    const json::value* found = find_path(object_, column);
    json::object* place = &narrowed;
    Bytes rest = column;
    for (size_t dot = 0; found != nullptr && (dot = rest.find('.')) != Bytes::npos;
         rest.remove_prefix(dot + 1)) {
      json::value& inner = (*place)[rest.substr(0, dot)];
      place = inner.is_object() ? &inner.get_object() : &inner.emplace_object();
    }
    if (found != nullptr) {
      (*place)[rest] = *found;
    }
  }
  return narrowed;
}

const json::value* find_path(const json::object& object, Bytes path) {
  const size_t dot = path.find('.');
  const json::value* first = object.if_contains(path.substr(0, dot));
  if (first == nullptr || dot == Bytes::npos) {
    return first;
  }
  return first->is_object() ? find_path(first->get_object(), path.substr(dot + 1)) : nullptr;
}

}  // namespace waybill::api
