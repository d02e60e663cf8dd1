#include "transform/map_rule.hpp"

#include <set>

#include "transform/formats.hpp"

namespace waybill::transform {
namespace {

constexpr size_t max_rule_depth = 32;

using Scope = MapRule::Scope;
using SharedLookup = std::shared_ptr<const MapRule::Lookup>;

Node& to_node(const json::value& value, Tree& tree) {
  if (!value.is_structured()) {
    const Kind kind = value.is_string() ? Kind::text
                      : value.is_bool() ? Kind::boolean
                      : value.is_null() ? Kind::null
                                        : Kind::number;
    return tree.make(kind, 0, tree.keep(scalar_text(value).value_or("")));
  }
  Filler filler(tree.make(value.is_object() ? Kind::object : Kind::list, 0));
  if (value.is_object()) {
    for (const auto& member : value.get_object()) {
      filler.add(to_node(member.value(), tree), tree.keep(member.key()));
    }
  } else {
    for (const json::value& item : value.get_array()) {
      filler.add(to_node(item, tree));
    }
  }
  return filler.node();
}

const Node* read_constant(Options& options, Bytes key, Scope& scope) {
  const json::value* value = options.find_even_null(key);
  return value != nullptr ? &to_node(*value, scope.constants) : nullptr;
}

Result<SharedLookup> to_lookup(const json::value& value, Scope& scope) {
  if (!value.is_object()) {
    return fail(Errc::malformed, "a table must be an object, such as {{A: first, B: second}}");
  }
  auto table = std::make_shared<MapRule::Lookup>();
  for (const auto& entry : value.get_object()) {
    table->emplace(std::string(entry.key()), &to_node(entry.value(), scope.constants));
  }
  return table;
}

Result<SharedLookup> find_lookup(const json::value& value, Scope& scope) {
  const auto name = scalar_text(value);
  if (!name) {
    return to_lookup(value, scope);
  }
  if (const auto found = scope.tables.find(*name); found != scope.tables.end()) {
    return found->second;
  }
  return fail(Errc::malformed, "there is no table '{}' in 'tables'", shown(*name));
}

Result<MapRule> read_rule(const json::value& value, std::optional<Bytes> name, Scope& scope,
                          size_t depth);

// A list in which each has a `name`, or none has.
Result<std::vector<MapRule>> read_list(const json::value& value, bool is_named, Scope& scope,
                                       size_t depth) {
  if (!value.is_array() || value.get_array().empty()) {
    return fail(Errc::malformed, "at least one field is expected, in {}",
                is_named ? "an object or a list" : "a list");
  }
  std::vector<MapRule> rules;
  std::set<std::string> names;
  for (const json::value& item : value.get_array()) {
    auto rule = read_rule(item, is_named ? std::nullopt : std::optional(""), scope, depth);
    if (rule && is_named && !names.insert(rule->name).second) {
      rule = fail(Errc::malformed, "two fields are named '{}'", shown(rule->name));
    }
    if (!rule) {
      return inside(std::to_string(rules.size()), rule.error());
    }
    rules.push_back(std::move(*rule));
  }
  return rules;
}

void read_source(Options& options, MapRule& rule, Scope& scope, size_t depth) {
  const auto path = read_path(options, "path");
  rule.each = read_path(options, "each");
  rule.constant = read_constant(options, "value", scope);
  rule.envelope = options.text("envelope");
  if (const json::value* parts = options.find("concat")) {
    rule.concat = options.take("concat", read_list(*parts, false, scope, depth + 1))
                      .value_or(std::vector<MapRule>());
  }
  rule.fields = MapRule::read_fields(options, scope, depth + 1);
  const std::array<std::pair<Bytes, bool>, 4> sources{{{"path", path || !rule.fields.empty()},
                                                       {"value", rule.constant != nullptr},
                                                       {"envelope", rule.envelope.has_value()},
                                                       {"concat", !rule.concat.empty()}}};
  size_t count = 0;
  for (const auto& [key, is_given] : sources) {
    if (is_given && ++count > 1) {
      options.complain(key, "cannot stand beside another of path, fields, value, envelope, concat");
    }
  }
  rule.path = path ? *path : count == 0 && !rule.each ? Path::of_member(rule.name) : Path();
}

Result<MapRule> read_rule(const json::value& value, std::optional<Bytes> name, Scope& scope,
                          size_t depth) {
  if (depth > max_rule_depth) {
    return fail(Errc::malformed, "fields are nested more than {} levels deep", max_rule_depth);
  }
  if (const auto path = scalar_text(value)) {
    auto rule = read_rule(json::object{{"path", *path}}, name.value_or(*path), scope, depth);
    return rule ? std::move(rule) : fail(Errc::malformed, "{}", rule.error().text);
  }
  Options options(value);
  MapRule rule{ValueType(options, scope.decimal_mark)};
  const auto named = name ? std::optional<std::string>(*name) : options.text("name");
  if (!named) {
    options.complain("name", "is missing");
  }
  rule.name = named.value_or("");
  read_source(options, rule, scope, depth);
  rule.is_required = options.flag("required").value_or(false);
  rule.fallback = read_constant(options, "default", scope);
  if (const json::value* table = options.find("lookup")) {
    rule.lookup = options.take("lookup", find_lookup(*table, scope)).value_or(nullptr);
  }
  rule.otherwise = read_constant(options, "otherwise", scope);
  if (rule.otherwise != nullptr && !rule.lookup) {
    options.complain("otherwise", "needs a 'lookup'");
  }
  if (rule.is_required && rule.fallback != nullptr && !rule.each) {
    options.complain("default", "cannot stand beside 'required'");
  }
  if (!rule.fields.empty() && (rule.lookup || rule.type.is_given())) {
    options.complain("fields", "makes an object, which has no 'type' and no 'lookup'");
  }
  for (const auto& [key, constant] : {std::pair("value", rule.lookup ? nullptr : rule.constant),
                                      {"default", rule.fallback},
                                      {"otherwise", rule.otherwise}}) {
    if (const auto typed =
            constant != nullptr ? rule.type.apply(*constant, scope.constants) : nullptr;
        !typed) {
      options.complain(key, typed.error().text);
    }
  }
  WAYBILL_TRY(options.finish());
  return rule;
}

}  // namespace

void MapRule::read_tables(Options& options, Scope& scope) {
  for (const auto& entry : options.table("tables")) {
    if (auto table = to_lookup(entry.value(), scope)) {
      scope.tables.emplace(std::string(entry.key()), std::move(*table));
    } else {
      options.refuse("tables", inside(entry.key(), table.error()).error());
    }
  }
}

std::vector<MapRule> MapRule::read_fields(Options& options, Scope& scope, size_t depth) {
  std::vector<MapRule> rules;
  const json::value* fields = options.find("fields");
  if (fields == nullptr) {
    return rules;
  }
  if (!fields->is_object() || fields->get_object().empty()) {
    return options.take("fields", read_list(*fields, true, scope, depth)).value_or(rules);
  }
  for (const auto& field : fields->get_object()) {
    if (auto rule = read_rule(field.value(), Bytes(field.key()), scope, depth)) {
      rules.push_back(std::move(*rule));
    } else {
      options.refuse("fields", inside(field.key(), rule.error()).error());
    }
  }
  return rules;
}

}  // namespace waybill::transform
