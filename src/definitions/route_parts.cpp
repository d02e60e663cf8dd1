#include "definitions/route_parts.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "base/text.hpp"
#include "definitions/bus_fields.hpp"
#include "message/envelope.hpp"

namespace waybill::definitions {
namespace {

constexpr size_t most_steps = 64;

constexpr auto envelope_fields = [] {
  using namespace envelope;
  std::array fields{source,   data_type, data_action, message_id, destination,       route,
                    priority, expires,   timestamp,   object_id,  envelope::version, correlation_id,
                    file};
  for (Bytes& field : fields) {
    field.remove_prefix(prefix.size());
  }
  return fields;
}();

// In place of a stored step that no longer compiles, as after an upgrade of a library. Its messages
// are parked, and the broker still starts.
class Broken : public transform::Step {
 public:
  explicit Broken(std::string cause) : cause_(std::move(cause)) {}

  Result<> apply(transform::Document /*document*/, Table /*envelope*/,
                 const transform::Limits& /*limits*/,
                 std::vector<transform::Document>& /*made*/) const override {
    return fail(ErrorCode::step_failed, "its definition is no longer valid: {}", cause_);
  }

 private:
  std::string cause_;
};

// By a letter, by two that are swapped, or by a lost first word.
bool is_slip_for(Bytes word, Bytes field) {
  if (field.ends_with(fmt::format("-{}", word))) {
    return true;
  }
  const size_t start = std::ranges::mismatch(word, field).in1 - word.begin();
  word.remove_prefix(start);
  field.remove_prefix(start);
  while (!word.empty() && field.ends_with(word.back())) {
    word.remove_suffix(1);
    field.remove_suffix(1);
  }
  return std::max(word.size(), field.size()) <= 1 ||
         (word.size() == 2 && std::ranges::equal(word, field | std::views::reverse));
}

// An installation has fields of its own, so any name may be meant. But a route with a misspelt
// field would silently take nothing, so a name close to one of ours must bear the prefix.
Result<std::string> read_field(Bytes key) {
  std::string name = boost::to_lower_copy(std::string(key));
  if (name.empty() || name.size() > 200 ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != Bytes::npos) {
    return fail(Errc::malformed, "a field's name must be Latin letters, digits and dashes");
  }
  const bool has_prefix = name.starts_with(envelope::prefix);
  const std::string dashed =
      boost::replace_all_copy(name.substr(has_prefix ? envelope::prefix.size() : 0), "_", "-");
  if (std::ranges::count(envelope_fields, dashed) > 0) {
    return boost::replace_all_copy(dashed, "-", "_");
  }
  for (const Bytes field : envelope_fields) {
    if (!has_prefix && is_slip_for(dashed, field)) {
      return fail(Errc::malformed,
                  "unknown key '{}'; the nearest valid one is '{}' (a field of your own by that "
                  "name is written {}{})",
                  name, field, envelope::prefix, name);
    }
  }
  return name;
}

Result<json::object> read_when(const json::value& value) {
  Form form(value);
  WAYBILL_TRY(form.finish(false));
  std::map<std::string, json::value> sorted;
  for (const auto& condition : value.get_object()) {
    const Bytes key = condition.key();
    const auto field = read_field(key);
    if (!field) {
      return fault_at(key, field.error());
    }
    json::array patterns =
        read_list(form, key, field == "source" ? check_systems_pattern : nullptr);
    if (patterns.empty()) {
      form.complain(key, R"(must be a text or a list of texts; any text is "*")");
    } else if (!sorted.emplace(*field, std::move(patterns)).second) {
      form.complain(key, "is given twice");
    }
  }
  WAYBILL_TRY(form.finish(false));
  return json::object(sorted.begin(), sorted.end());
}

Result<json::object> read_step(const json::value& value) {
  std::vector<Bytes> names(transform::step_names().begin(), transform::step_names().end());
  names.emplace_back("call");
  if (!value.is_object() || value.get_object().size() != 1) {
    return fail(Errc::malformed,
                "a step is one name with its settings below it, such as convert: {{to: json}}");
  }
  const auto& step = *value.get_object().begin();
  const Bytes name = step.key();
  if (std::ranges::count(names, name) == 0) {
    const Bytes shown = cut_between_characters(name, 64);
    return fault_at(name, {Errc::malformed, fmt::format("unknown step '{}'; the nearest valid one "
                                                        "is '{}'",
                                                        shown, nearest(shown, names))});
  }
  const auto fault = [&](const Error& error) {
    return fault_at(name, {Errc::malformed, fmt::format("{}: {}", name, error.text), error.field});
  };
  if (name == "call") {
    const auto endpoint = read_endpoint(step.value());
    return endpoint ? Result<json::object>(json::object{{"call", *endpoint}})
                    : fault(endpoint.error());
  }
  const auto made = transform::make_step(name, step.value());
  return made ? Result<json::object>(value.get_object()) : fault(made.error());
}

}  // namespace

json::object read_conditions(Form& form) {
  const json::value* given = form.find("when");
  const auto when = given != nullptr ? read_when(*given) : json::object();
  if (!when) {
    take_within(form, "when", when.error());
  }
  return when.value_or(json::object());
}

std::vector<Route::Condition> conditions_of(const json::object& when) {
  std::vector<Route::Condition> conditions;
  for (const auto& condition : when) {
    std::string name(condition.key());
    if (const std::string dashed = boost::replace_all_copy(name, "_", "-");
        std::ranges::count(envelope_fields, dashed) > 0) {
      name = dashed;
    }
    conditions.push_back(
        {name.starts_with(envelope::prefix) ? name : std::string(envelope::prefix) + name,
         texts_at(when, condition.key())});
  }
  return conditions;
}

json::array read_steps(Form& form) {
  json::array steps;
  const json::value* given = form.find("steps");
  if (given == nullptr) {
    return steps;
  }
  if (!given->is_array() || given->get_array().size() > most_steps) {
    form.complain("steps", fmt::format("must be a list of at most {}", most_steps));
    return steps;
  }
  for (const json::value& value : given->get_array()) {
    auto step = read_step(value);
    if (!step) {
      step.error().text = fmt::format("step {}: {}", steps.size() + 1, step.error().text);
      form.take(fault_at("steps", fault_in_list(*given, steps.size(), step.error())).error());
      break;
    }
    steps.emplace_back(std::move(*step));
  }
  return steps;
}

std::vector<Route::Step> steps_of(const json::array& steps) {
  std::vector<Route::Step> made;
  for (const json::value& value : steps) {
    const auto& step = *value.as_object().begin();
    Route::Step& next = made.emplace_back(std::string(step.key()));
    if (next.name == "call") {
      next.action = endpoint_of(step.value().as_object());
    } else if (auto compiled = transform::make_step(next.name, step.value())) {
      next.action = std::move(*compiled);
    } else {
      next.action = std::make_shared<const Broken>(compiled.error().text);
    }
  }
  return made;
}

}  // namespace waybill::definitions
