#include "engine/headers_matcher.hpp"

#include <algorithm>

#include "engine/consumer.hpp"

namespace waybill::engine {

Result<> HeadersMatcher::validate(Table arguments) const {
  const auto mode = arguments.find("x-match");
  if (!mode) {
    return {};
  }
  if (!mode->is_text()) {
    return fail(Errc::precondition_failed,
                "Invalid x-match field type {} (value {}); expected longstr", mode->type_name(),
                mode->to_text());
  }
  constexpr std::array<Bytes, 4> modes{"all", "any", "all-with-x", "any-with-x"};
  if (std::ranges::find(modes, mode->value) == modes.end()) {
    return fail(
        Errc::precondition_failed,
        R"(Invalid x-match field value <<"{}">>; expected all, any, all-with-x, or any-with-x)",
        mode->value);
  }
  return {};
}

void HeadersMatcher::add(Binding& binding) {
  const Table arguments(binding.arguments);
  const Bytes mode = arguments.text("x-match");
  Rule rule{!mode.starts_with("any")};
  for (const Field& field : arguments) {
    if (field.name == asking::selector || field.name == narrowing::not_from) {
      continue;
    }
    if (!field.name.starts_with("x-") || (mode.ends_with("-with-x") && field.name != "x-match")) {
      rule.conditions.push_back(field);
    }
  }
  rules_.emplace(&binding, std::move(rule));
}

void HeadersMatcher::remove(Binding& binding) {
  rules_.erase(&binding);
}

// A condition with no value asks only that the header be there.
bool HeadersMatcher::holds(const Field& condition) const {
  const auto header = std::ranges::lower_bound(headers_, condition.name, {}, &Field::name);
  return header != headers_.end() && header->name == condition.name &&
         (condition.is_void() || condition.same_value(*header));
}

void HeadersMatcher::match(const Publication& publication, Matches& matches) {
  headers_.clear();
  for (const Field& header : publication.properties().headers()) {
    headers_.push_back(header);
  }
  std::ranges::sort(headers_, {}, &Field::name);
  const auto met = [&](const Field& condition) { return holds(condition); };
  for (const auto& [binding, rule] : rules_) {
    if (rule.needs_all ? std::ranges::all_of(rule.conditions, met)
                       : std::ranges::any_of(rule.conditions, met)) {
      admit(*binding, publication, matches);
    }
  }
}

}  // namespace waybill::engine
