#include "api/surveys.hpp"

#include "api/handlers.hpp"

namespace waybill::api {
namespace {

// Samples and buckets are at the same marks on every engine.
void add_under(Bytes key, json::value& sum, const json::value& more) {
  if (sum.is_null() || sum.is_array() != more.is_array() || sum.is_object() != more.is_object()) {
    sum = more.is_null() ? sum : more;
  } else if (sum.is_object()) {
    for (const auto& field : more.get_object()) {
      add_under(field.key(), sum.get_object()[field.key()], field.value());
    }
  } else if (sum.is_array() && (key == "samples" || key == "buckets")) {
    for (size_t at = 0; at < std::min(sum.get_array().size(), more.get_array().size()); ++at) {
      add_under(key, sum.get_array()[at], more.get_array()[at]);
    }
  } else if (sum.is_array()) {
    json::array& list = sum.get_array();
    list.insert(list.end(), more.get_array().begin(), more.get_array().end());
  } else if (sum.is_bool()) {
    sum = sum == true || more == true;
  } else if (!sum.is_number() || !more.is_number() || key == "timestamp" || key == "le_ms") {
    return;
  } else if (sum.is_double() || more.is_double()) {
    sum = sum.to_number<double>() + more.to_number<double>();
  } else {
    const auto one = sum.to_number<int64_t>();
    const auto other = more.to_number<int64_t>();
    sum = key == "oldest" ? std::min(one, other) : one + other;
  }
}

}  // namespace

void add_up(json::value& sum, const json::value& more) {
  add_under("", sum, more);
}

const json::object& object_in(const json::object& survey, Bytes key) {
  static const json::object none;
  const json::value* found = survey.if_contains(key);
  return found != nullptr && found->is_object() ? found->get_object() : none;
}

const json::array& array_in(const json::object& survey, Bytes key) {
  static const json::array none;
  const json::value* found = survey.if_contains(key);
  return found != nullptr && found->is_array() ? found->get_array() : none;
}

json::object survey_nothing(Call& /*call*/) {
  return {};
}

void survey_meter(json::object& survey, const Call& call, Bytes key, const engine::Meter& meter,
                  bool of_exchange) {
  auto selection = meter.counts() != engine::Meter::Counts{} ? Selection::of(call) : not_found();
  if (selection) {
    selection->columns.clear();
    View view(*selection);
    view.set_message_stats(meter, of_exchange);
    survey[key] = view.take();
  }
}

void set_surveyed_stats(View& view, const Call& call, Bytes key, const engine::Meter& meter,
                        bool of_exchange) {
  if (call.survey) {
    view.set_all(object_in(*call.survey, key));
  } else {
    view.set_message_stats(meter, of_exchange);
  }
}

}  // namespace waybill::api
