#include "transform/json_schema.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "transform/charset.hpp"
#include "transform/date_format.hpp"
#include "transform/json_text.hpp"
#include "transform/options.hpp"

namespace waybill::transform {
namespace {

using Rule = JsonSchema::Rule;

// Rules within rules, for the deepest document.
constexpr size_t max_schema_depth = 8 * max_depth;

std::string spelled(const Node& value) {
  std::string text;
  std::ignore = write_json(value, 200, text);  // its start is enough
  return shown(text);
}

bool has_type(const Node& value, Bytes type) {
  static constexpr std::array<Bytes, 6> names{"null",   "boolean", "number",
                                              "string", "object",  "array"};
  return type == names[static_cast<size_t>(value.kind())] ||
         (type == "integer" && value.kind() == Kind::number && Decimal(value.text()).is_integer());
}

// What the format's pattern cannot tell.
bool exists(Bytes format, Bytes text) {
  if (format.starts_with("ipv")) {
    in6_addr address{};
    return inet_pton(format == "ipv4" ? AF_INET : AF_INET6, std::string(text).c_str(), &address) ==
           1;
  }
  if (format == "time") {
    return Moment::from_iso(fmt::format("2000-01-01T{}", text)).has_value();
  }
  return !format.starts_with("date") || Moment::from_iso(text);
}

// Each check says whether the value passes.
class Check {
 public:
  explicit Check(size_t document_size) : deadline_(document_size) {}

  Result<> run(const Rule& rule, const Node& value) {
    const bool is_valid = passes(&rule, value);
    if (over_limit_) {
      return std::unexpected(*over_limit_);
    }
    if (is_valid) {
      return {};
    }
    const std::string pointer = JsonSchema::pointer_of(*culprit_);
    return fail(ErrorCode::invalid_document, "line {}: {}: {}", culprit_->line(),
                pointer.empty() ? "the document" : shown(pointer), cause_);
  }

 private:
  template <typename... Args>
  bool refuse(const Node& value, fmt::format_string<Args...> format, Args&&... args) {
    culprit_ = &value;
    cause_ = fmt::format(format, std::forward<Args>(args)...);
    return false;
  }

  bool spend(size_t work) {
    if (!over_limit_ && deadline_.is_over_after(work)) {
      over_limit_ = deadline_.error().error();
    }
    return !over_limit_;
  }

  bool matches(const Expression& pattern, Bytes text) {
    const auto outcome = pattern.matches(text, deadline_);
    if (!outcome && !over_limit_) {
      over_limit_ = outcome.error();
    }
    return outcome.value_or(false);
  }

  bool passes(const Rule* rule, const Node& value) {
    if (rule == nullptr) {
      return true;
    }
    if (depth_ == max_schema_depth && !over_limit_) {
      over_limit_ = fail(ErrorCode::step_over_limit,
                         "line {}: the schema refers to itself without end", value.line())
                        .error();
    }
    ++depth_;
    const bool is_valid =
        spend(10 + value.size() + value.text().size() / 8) && check_value(*rule, value) &&
        (value.kind() != Kind::number || check_number(*rule, value)) &&
        (value.kind() != Kind::text || check_text(*rule, value)) &&
        (!value.is_list() || check_list(*rule, value)) &&
        (!value.is_object() || check_object(*rule, value)) && check_joined(*rule, value);
    --depth_;
    return is_valid;
  }

  std::string fingerprint(const Node& value) {
    std::string print = JsonSchema::fingerprint(value);
    spend(print.size());
    return print;
  }

  bool check_value(const Rule& rule, const Node& value) {
    if (rule.refuses_all) {
      return refuse(value, "this is not allowed");
    }
    if (!rule.types.empty() &&
        std::ranges::none_of(rule.types, [&](Bytes type) { return has_type(value, type); })) {
      return refuse(value, "{} is not of the type {}", spelled(value),
                    fmt::join(rule.types, " or "));
    }
    return std::ranges::all_of(rule.choices, [&](const Rule::Choice& choice) {
      return choice.fingerprints.contains(fingerprint(value)) ||
             refuse(value, "{} is not {}{}", spelled(value),
                    choice.spelled->name() == "enum" ? "one of " : "", spelled(*choice.spelled));
    });
  }

  bool check_number(const Rule& rule, const Node& value) {
    const Decimal number(rule.divisor || !rule.bounds.empty() ? value.text() : "");
    for (const auto& [limit, text, is_upper, is_exclusive] : rule.bounds) {
      if (number == limit ? is_exclusive : (number > limit) == is_upper) {
        return refuse(value, "{} is {} {}", shown(value.text()),
                      is_upper ? (is_exclusive ? "not less than" : "more than the maximum of")
                               : (is_exclusive ? "not more than" : "less than the minimum of"),
                      text);
      }
    }
    return !rule.divisor || number.is_multiple_of(rule.divisor->limit) ||
           refuse(value, "{} is not a multiple of {}", shown(value.text()), rule.divisor->spelled);
  }

  bool check_count(const Node& value, size_t count, Rule::Range range, Bytes what) {
    const bool is_short = count < range.least;
    return (!is_short && count <= range.most) ||
           refuse(value, "it has {} {}, and must have at {} {}", count, what,
                  is_short ? "least" : "most", is_short ? range.least : range.most);
  }

  bool check_text(const Rule& rule, const Node& value) {
    const Bytes text = value.text();
    if (rule.pattern && !matches(*rule.pattern, text)) {
      return refuse(value, "{} does not match the pattern {}", spelled(value),
                    shown(rule.pattern->text()));
    }
    if (rule.format_pattern &&
        !(matches(*rule.format_pattern, text) && exists(rule.format, text))) {
      return refuse(value, "{} is not a valid {}", spelled(value), rule.format);
    }
    return check_count(value, count_characters(text), rule.length, "characters");
  }

  bool check_list(const Rule& rule, const Node& list) {
    size_t place = 0;
    size_t contained = 0;
    std::set<std::string> seen;
    for (const Node& item : list) {
      if (!passes(place < rule.first_items.size() ? rule.first_items[place] : rule.other_items,
                  item)) {
        return false;
      }
      if (rule.has_unique_items && !seen.insert(fingerprint(item)).second) {
        return refuse(item, "{} is there twice, and items must be unique", spelled(item));
      }
      contained += rule.contains != nullptr && passes(rule.contains, item) ? 1 : 0;
      ++place;
    }
    return check_count(list, list.size(), rule.item_count, "items") &&
           (rule.contains == nullptr ||
            check_count(list, contained, rule.contained, "items that match 'contains'"));
  }

  bool check_member(const Rule& rule, const Node& member) {
    const auto named = rule.properties.find(member.name());
    bool is_known = named != rule.properties.end();
    if (is_known && !passes(named->second, member)) {
      return false;
    }
    for (const auto& [pattern, inner] : rule.pattern_properties) {
      const bool applies = matches(pattern, member.name());
      is_known = is_known || applies;
      if (applies && !passes(inner, member)) {
        return false;
      }
    }
    if (!passes(rule.property_names, Node(Kind::text, member.line(), member.name()))) {
      return refuse(member, "its name will not do: {}", cause_);
    }
    return is_known || passes(rule.other_properties, member);
  }

  bool check_object(const Rule& rule, const Node& object) {
    spend(object.size() * (rule.required.size() + rule.dependents.size()));
    for (const Bytes name : rule.required) {
      if (object.find(name) == nullptr) {
        return refuse(object, "the required property '{}' is missing", shown(name));
      }
    }
    for (const auto& [name, dependent] : rule.dependents) {
      if (object.find(name) != nullptr && !passes(dependent, object)) {
        return false;
      }
    }
    return check_count(object, object.size(), rule.property_count, "properties") &&
           std::ranges::all_of(object,
                               [&](const Node& member) { return check_member(rule, member); });
  }

  bool check_joined(const Rule& rule, const Node& value) {
    const auto holds = [&](const Rule* inner) { return passes(inner, value); };
    if (!std::ranges::all_of(rule.all_of, holds)) {
      return false;
    }
    const auto count = std::ranges::count_if(rule.one_of, holds);
    if (count > 1) {
      return refuse(value, "it matches {} schemas of 'oneOf', and must match one", count);
    }
    const bool lacks_one = !rule.one_of.empty() && count == 0;
    if (lacks_one || (!rule.any_of.empty() && std::ranges::none_of(rule.any_of, holds))) {
      return refuse(value, "it matches no schema of '{}'; by the last, {}",
                    lacks_one ? "oneOf" : "anyOf", shown(cause_));
    }
    if (rule.negated != nullptr && holds(rule.negated)) {
      return refuse(value, "it matches the schema of 'not'");
    }
    return rule.condition == nullptr || holds(holds(rule.condition) ? rule.then : rule.otherwise);
  }

  Deadline deadline_;
  size_t depth_ = 0;
  std::optional<Error> over_limit_;
  const Node* culprit_ = nullptr;
  std::string cause_;
};

}  // namespace

Result<> JsonSchema::check(const Node& value, size_t document_size) const {
  return Check(document_size).run(rules_.front(), value);
}

std::string JsonSchema::fingerprint(const Node& value) {
  if (value.is_scalar()) {
    return value.kind() == Kind::number ? Decimal(value.text()).key()
           : value.kind() == Kind::text ? fmt::format("\"{}:{}", value.text().size(), value.text())
                                        : spelled(value);
  }
  std::vector<std::string> parts;
  for (const Node& child : value) {
    parts.push_back(fmt::format("{}:{}{}", child.name().size(), child.name(), fingerprint(child)));
  }
  if (value.is_object()) {
    std::ranges::sort(parts);
  }
  return fmt::format("{}{})", value.is_list() ? '[' : '{', fmt::join(parts, ","));
}

std::string JsonSchema::pointer_of(const Node& value) {
  const Node* parent = value.parent();
  if (parent == nullptr) {
    return {};
  }
  const auto place = std::ranges::distance(parent->begin(), Node::Iterator(&value));
  return pointer_of(*parent) + pointer_to(parent->is_list() ? std::to_string(place) : value.name());
}

}  // namespace waybill::transform
