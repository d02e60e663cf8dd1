#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"
#include "transform/json_schema.hpp"
#include "transform/json_text.hpp"

namespace waybill::transform {
namespace {

using Rule = JsonSchema::Rule;

constexpr auto annotations = std::to_array<Bytes>(
    {"title", "description", "default", "examples", "example", "$comment", "deprecated", "readOnly",
     "writeOnly", "contentMediaType", "contentEncoding", "contentSchema"});
constexpr auto unsupported =
    std::to_array<Bytes>({"unevaluatedProperties", "unevaluatedItems", "$dynamicRef",
                          "$dynamicAnchor", "$recursiveRef", "$recursiveAnchor", "$vocabulary"});
constexpr auto type_names =
    std::to_array<Bytes>({"null", "boolean", "number", "string", "object", "array", "integer"});

std::optional<std::string> pattern_of_format(Bytes format) {
  const std::string time = R"(\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d))";
  const std::string host =
      R"(([a-z\d]([a-z\d-]{0,61}[a-z\d])?)(\.[a-z\d]([a-z\d-]{0,61}[a-z\d])?)*)";
  const std::string uri_letters = R"(([\w.~:/?#\[\]@!$&'()*+,;=-]|%[\da-fA-F]{2})*+)";
  const std::string atom = R"([\w!#$%&'*+/=?^`{|}~-]+)";
  const std::map<Bytes, std::string> patterns{
      {"date", R"(\d{4}-\d\d-\d\d)"},
      {"time", time},
      {"date-time", R"(\d{4}-\d\d-\d\d[Tt])" + time},
      {"duration", R"(P(?=.)(\d+W|(\d+Y)?(\d+M)?(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+S)?)?))"},
      {"email", fmt::format(R"((?i)({0}(\.{0})*|"[ -~]*")@({1}|\[[\w:.]+\]))", atom, host)},
      {"hostname", "(?i)(?=.{1,253}$)" + host},
      {"ipv4", R"([\d.]+)"},
      {"ipv6", R"([\da-fA-F:.]+)"},
      {"uri", R"([a-zA-Z][a-zA-Z\d+.-]*:)" + uri_letters},
      {"uri-reference", uri_letters},
      {"uuid", R"((?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})"}};
  const auto found = patterns.find(format);
  return found != patterns.end() ? std::optional("^(" + found->second + ")$") : std::nullopt;
}

// Undoes a URI's escapes, and then a pointer's.
std::string unescaped(Bytes step) {
  std::string plain;
  for (size_t at = 0; at < step.size(); ++at) {
    uint8_t byte = step[at];
    if (byte == '%' && at + 2 < step.size()) {
      std::from_chars(&step[at + 1], &step[at + 2] + 1, byte, 16);
      at += 2;
    } else if (step.substr(at, 2) == "~0" || step.substr(at, 2) == "~1") {
      byte = step[++at] == '0' ? '~' : '/';
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

class Reader {
 public:
  Reader(const Node& top, std::deque<Rule>& rules) : top_(top), rules_(rules) {}

  // Schemas wait in a list, since a chain of references has no bound on its length.
  Result<> read() {
    rule_for(&top_);
    for (size_t next = 0; !error_ && (!waiting_.empty() || next < references_.size());) {
      if (waiting_.empty()) {
        const auto [rule, reference] = references_[next++];
        rule->all_of.push_back(rule_for(resolve(*reference)));
      } else {
        schema_ = waiting_.back();
        waiting_.pop_back();
        read_rule(*known_[schema_]);
      }
    }
    return error_ ? Result<>(std::unexpected(*error_)) : Result<>();
  }

 private:
  void complain(const Node& at, Bytes text) {
    const std::string pointer = JsonSchema::pointer_of(at);
    if (!error_) {
      error_ = {Errc::malformed, fmt::format("'{}' in the schema {}", shown(pointer), text),
                pointer};
    }
  }

  const Node* find(Bytes keyword) {
    asked_.push_back(keyword);
    return schema_->find(keyword);
  }

  const Node* find(Bytes keyword, Kind kind) {
    const Node* value = find(keyword);
    if (value != nullptr && value->kind() != kind) {
      complain(*value,
               fmt::format("must be of the type {}", type_names[static_cast<size_t>(kind)]));
      return nullptr;
    }
    return value;
  }

  const Node& items(Bytes keyword, Kind kind) {
    static const Node none(Kind::null, 0);
    const Node* value = find(keyword, kind);
    return value != nullptr ? *value : none;
  }

  const Rule* rule_for(const Node* schema) {
    if (schema == nullptr) {
      return nullptr;
    }
    Rule*& rule = known_[schema];
    if (rule == nullptr) {
      rule = &rules_.emplace_back();
      waiting_.push_back(schema);
    }
    return rule;
  }

  std::vector<const Rule*> rules_for(Bytes keyword) {
    std::vector<const Rule*> rules;
    for (const Node& schema : items(keyword, Kind::list)) {
      rules.push_back(rule_for(&schema));
    }
    return rules;
  }

  std::vector<Bytes> texts_in(const Node& list) {
    std::vector<Bytes> texts;
    for (const Node& item : list) {
      if (item.kind() != Kind::text && item.kind() != Kind::number) {
        complain(item, "must be a text");
      }
      texts.push_back(item.text());
    }
    return texts;
  }

  // YAML leaves 19.90 a text.
  std::optional<Rule::Bound> bound(const Node* value, bool is_upper, bool is_exclusive) {
    const auto number = value != nullptr ? number_in(*value, '.') : std::nullopt;
    if (value != nullptr && !number) {
      complain(*value, "must be a number");
    }
    return number.transform([&](Bytes text) {
      return Rule::Bound{Decimal(text), value->text(), is_upper, is_exclusive};
    });
  }

  void read_range(Bytes least, Bytes most, Rule::Range& range) {
    for (const auto& [keyword, end] : {std::pair(least, &range.least), {most, &range.most}}) {
      if (const Node* value = find(keyword)) {
        const Bytes text = value->text();
        const auto count = parse_number<size_t>(text.substr(0, text.find('.')));
        if (!count || Decimal(text) != Decimal(std::to_string(*count))) {
          complain(*value, "must be a whole number");
        }
        *end = count.value_or(0);
      }
    }
  }

  std::optional<Expression> expression(const Node& at, Bytes text) {
    auto compiled = Expression::compile(text);
    if (!compiled) {
      complain(at, "will not do: " + compiled.error().text);
      return std::nullopt;
    }
    return std::move(*compiled);
  }

  const Node* resolve(const Node& reference) {
    const Bytes text = reference.text();
    const size_t hash = std::min(text.find('#'), text.size());
    if (hash > 0 && text.substr(0, hash) != base_) {
      complain(reference, "points outside the schema, and a step reaches no file or address");
      return nullptr;
    }
    Bytes rest = text.substr(std::min(hash + 1, text.size()));
    const Node* node = rest.empty() || rest.starts_with('/') ? &top_ : anchors_[rest];
    while (node != nullptr && rest.starts_with('/')) {
      const size_t end = std::min(rest.find('/', 1), rest.size());
      const std::string key = unescaped(rest.substr(1, end - 1));
      rest.remove_prefix(end);
      const size_t place = parse_number<size_t>(key).value_or(SIZE_MAX);
      node = !node->is_list()       ? node->find(key)
             : place < node->size() ? &*std::next(node->begin(), static_cast<ptrdiff_t>(place))
                                    : nullptr;
    }
    if (node == nullptr) {
      complain(reference, "points at nothing");
    }
    return node;
  }

  void read_identity(Rule& rule) {
    if (const Node* draft = find("$schema", Kind::text)) {
      constexpr auto drafts = std::to_array<Bytes>(
          {"/draft-04/", "/draft-06/", "/draft-07/", "/2019-09/", "/2020-12/", ".org/schema"});
      if (std::ranges::none_of(drafts, [&](Bytes name) { return draft->text().contains(name); })) {
        complain(*draft, "must name draft 4, 6, 7, 2019-09 or 2020-12");
      }
    }
    for (const Bytes keyword : {"$id", "id"}) {
      if (const Node* id = find(keyword, Kind::text);
          id != nullptr && id->text().starts_with('#')) {
        anchors_[id->text().substr(1)] = schema_;
      } else if (id != nullptr && schema_ == &top_) {
        base_ = id->text().substr(0, id->text().find('#'));
      } else if (id != nullptr) {
        complain(*id, "sets a new base for references, which is not supported");
      }
    }
    if (const Node* anchor = find("$anchor", Kind::text)) {
      anchors_[anchor->text()] = schema_;
    }
    if (const Node* reference = find("$ref", Kind::text)) {
      references_.emplace_back(&rule, reference);
    }
    for (const Bytes keyword : {"$defs", "definitions"}) {
      for (const Node& schema : items(keyword, Kind::object)) {
        rule_for(&schema);
      }
    }
  }

  void read_values(Rule& rule) {
    if (const Node* type = find("type")) {
      const auto name_of = [](const Node& node) { return node.is_null() ? "null" : node.text(); };
      std::ranges::transform(*type, std::back_inserter(rule.types), name_of);
      if (rule.types.empty()) {
        rule.types.push_back(name_of(*type));
      }
      if (!std::ranges::all_of(
              rule.types, [](Bytes name) { return std::ranges::count(type_names, name) > 0; })) {
        complain(*type, "must be null, boolean, number, integer, string, object or array");
      }
    }
    if (const Node* list = find("enum", Kind::list)) {
      auto& prints = rule.choices.emplace_back(list).fingerprints;
      std::ranges::transform(*list, std::inserter(prints, prints.end()), JsonSchema::fingerprint);
    }
    if (const Node* value = find("const")) {
      rule.choices.push_back({value, {JsonSchema::fingerprint(*value)}});
    }
    for (const bool is_upper : {false, true}) {
      // In draft 4 it is a flag on the other keyword.
      const Node* strict = find(is_upper ? "exclusiveMaximum" : "exclusiveMinimum");
      const bool is_flag = strict != nullptr && strict->kind() == Kind::boolean;
      for (auto each : {bound(find(is_upper ? "maximum" : "minimum"), is_upper,
                              is_flag && strict->text() == "true"),
                        bound(is_flag ? nullptr : strict, is_upper, true)}) {
        if (each) {
          rule.bounds.push_back(std::move(*each));
        }
      }
    }
    rule.divisor = bound(find("multipleOf"), false, false);
    if (rule.divisor && !rule.divisor->limit.can_divide()) {
      complain(*find("multipleOf"), "must be above 0, and have at most 18 digits");
    }
  }

  void read_texts(Rule& rule) {
    read_range("minLength", "maxLength", rule.length);
    if (const Node* pattern = find("pattern", Kind::text)) {
      rule.pattern = expression(*pattern, pattern->text());
    }
    if (const Node* format = find("format", Kind::text)) {
      rule.format = format->text();
      if (const auto pattern = pattern_of_format(rule.format)) {
        rule.format_pattern = expression(*format, *pattern);
      } else {
        complain(*format, "names a format that would not be checked; use 'pattern'");
      }
    }
  }

  void read_lists(Rule& rule) {
    read_range("minItems", "maxItems", rule.item_count);
    read_range("minContains", "maxContains", rule.contained);
    rule.contains = rule_for(find("contains"));
    rule.has_unique_items = items("uniqueItems", Kind::boolean).text() == "true";
    const Node* each = find("items");
    const bool is_tuple = each != nullptr && each->is_list();
    const Node* additional = find("additionalItems");
    rule.first_items = rules_for(is_tuple ? "items" : "prefixItems");
    rule.other_items = rule_for(is_tuple ? additional : each);
  }

  void read_objects(Rule& rule) {
    read_range("minProperties", "maxProperties", rule.property_count);
    rule.required = texts_in(items("required", Kind::list));
    for (const Node& schema : items("properties", Kind::object)) {
      rule.properties[schema.name()] = rule_for(&schema);
    }
    for (const Node& schema : items("patternProperties", Kind::object)) {
      if (auto pattern = expression(schema, schema.name())) {
        rule.pattern_properties.emplace_back(std::move(*pattern), rule_for(&schema));
      }
    }
    rule.other_properties = rule_for(find("additionalProperties"));
    rule.property_names = rule_for(find("propertyNames"));
    for (const Bytes keyword : {"dependencies", "dependentRequired", "dependentSchemas"}) {
      for (const Node& dependent : items(keyword, Kind::object)) {
        rule.dependents.emplace_back(
            dependent.name(), dependent.is_list()
                                  ? &rules_.emplace_back(Rule{.required = texts_in(dependent)})
                                  : rule_for(&dependent));
      }
    }
  }

  void read_rule(Rule& rule) {
    if (!schema_->is_object()) {
      rule.refuses_all = schema_->text() == "false";
      if (schema_->kind() != Kind::boolean) {
        complain(*schema_, "must be an object, true or false");
      }
      return;
    }
    asked_.assign(annotations.begin(), annotations.end());
    read_identity(rule);
    read_values(rule);
    read_texts(rule);
    read_lists(rule);
    read_objects(rule);
    rule.all_of = rules_for("allOf");
    rule.any_of = rules_for("anyOf");
    rule.one_of = rules_for("oneOf");
    rule.negated = rule_for(find("not"));
    rule.condition = rule_for(find("if"));
    rule.then = rule_for(find("then"));
    rule.otherwise = rule_for(find("else"));
    for (const Node& member : *schema_) {
      if (std::ranges::count(unsupported, member.name()) > 0) {
        complain(member, "is not supported");
      } else if (std::ranges::count(asked_, member.name()) == 0 &&
                 !member.name().starts_with("x-")) {
        complain(member, fmt::format("is an unknown keyword; the nearest valid one is '{}'",
                                     nearest(shown(member.name()), asked_)));
      }
    }
  }

  const Node& top_;
  std::deque<Rule>& rules_;
  std::map<const Node*, Rule*> known_;
  std::vector<const Node*> waiting_;
  std::vector<std::pair<Rule*, const Node*>> references_;
  std::map<Bytes, const Node*> anchors_;
  Bytes base_;
  const Node* schema_ = nullptr;  // being read
  std::vector<Bytes> asked_;
  std::optional<Error> error_;
};

}  // namespace

Result<JsonSchema> JsonSchema::compile(std::string text) {
  JsonSchema schema;
  schema.tree_ = std::make_unique<Tree>(std::move(text));
  const auto top = read_json(*schema.tree_);
  WAYBILL_TRY(top);
  WAYBILL_TRY(Reader(**top, schema.rules_).read());
  return schema;
}

}  // namespace waybill::transform
