#include "engine/headers_matcher.hpp"

#include <algorithm>

#include "engine/consumer.hpp"

namespace waybill::engine {
namespace {

// For the bindings that ask for nothing.
constexpr size_t no_condition = 0;

// Alike for fields that have one name and the same value.
size_t filing_key(const Field& field) {
  size_t key = boost::hash_value(field.name);
  if (const auto integer = field.integer()) {
    boost::hash_combine(key, *integer);
  } else if (const auto real = field.real()) {
    boost::hash_combine(key, std::hash<double>()(*real));
  } else if (const auto truth = field.boolean()) {
    boost::hash_combine(key, *truth);
  } else if (!field.is_void()) {
    boost::hash_combine(key, field.value);
  }
  return key;
}

}  // namespace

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
  std::ranges::transform(rule.conditions, std::back_inserter(rule.keys), filing_key);
  if (rule.needs_all) {
    const auto crowd = [&](size_t key) { return filed_.contains(key) ? filed_.at(key).size() : 0; };
    rule.keys = {rule.keys.empty() ? no_condition : std::ranges::min(rule.keys, {}, crowd)};
  }
  for (const size_t key : rule.keys) {
    filed_[key].insert(&binding);
  }
  rules_.emplace(&binding, std::move(rule));
}

void HeadersMatcher::remove(Binding& binding) {
  for (const size_t key : rules_.at(&binding).keys) {
    if (filed_[key].erase(&binding); filed_[key].empty()) {
      filed_.erase(key);
    }
  }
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
  // Of those with one name, only one counts.
  std::ranges::sort(headers_, {}, &Field::name);
  headers_.erase(std::ranges::unique(headers_, {}, &Field::name).begin(), headers_.end());
  try_filed(no_condition, publication, matches);
  for (const Field& header : headers_) {
    try_filed(filing_key(header), publication, matches);
    try_filed(boost::hash_value(header.name), publication, matches);
  }
}

void HeadersMatcher::try_filed(size_t key, const Publication& publication, Matches& matches) {
  const auto found = filed_.find(key);
  if (found == filed_.end()) {
    return;
  }
  const auto met = [&](const Field& condition) { return holds(condition); };
  for (const Binding* binding : found->second) {
    const Rule& rule = rules_.at(binding);
    if (rule.needs_all ? std::ranges::all_of(rule.conditions, met)
                       : std::ranges::any_of(rule.conditions, met)) {
      admit(*binding, publication, matches);
    }
  }
}

}  // namespace waybill::engine
