#include "definitions/bus_fields.hpp"

#include "base/encodings.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "definitions/systems.hpp"

namespace waybill::definitions {
namespace {

constexpr size_t longest_name = 200;

}  // namespace

Bytes spelling(Form& form, Bytes dashed, Bytes underscored) {
  const bool is_dashed = form.has(dashed);
  const bool is_underscored = form.has(underscored);
  if (is_dashed && is_underscored) {
    form.complain(dashed, fmt::format("and '{}' are one key, which is given twice", underscored));
  }
  return is_underscored ? underscored : dashed;
}

void take_within(Form& form, Bytes key, const Error& error) {
  form.take(fault_at(key, {Errc::malformed, fmt::format("{}: {}", key, error.text), error.field})
                .error());
}

void read_within(Form& form, Bytes key, Item (*read)(Form&), Item& into) {
  if (const json::value* value = form.find(key)) {
    Form inner(*value);
    into[key] = read(inner);
    if (const auto finished = inner.finish(true); !finished) {
      take_within(form, key, finished.error());
    }
  }
}

Result<std::string> as_text(const json::value& value) {
  if (value.is_string()) {
    return std::string(value.get_string());
  }
  if (value.is_int64() || value.is_uint64() || value.is_bool()) {
    return serialize_json(value);
  }
  return fail(Errc::malformed, "a text is expected{}",
              value.is_double() ? "; put the number in quotes" : "");
}

std::span<const json::value> one_or_many(const json::value& value) {
  return value.is_array() ? std::span(value.get_array().data(), value.get_array().size())
                          : std::span(&value, 1);
}

Error fault_in_list(const json::value& list, size_t index, const Error& error) {
  return list.is_array() ? fault_at(std::to_string(index), error).error() : error;
}

json::array read_list(Form& form, Bytes key, TextCheck check) {
  json::array texts;
  const json::value* given = form.find(key);
  if (given == nullptr) {
    return texts;
  }
  for (const json::value& value : one_or_many(*given)) {
    const auto text = as_text(value);
    const auto checked = text && check != nullptr ? check(*text) : Result<>();
    if (!text || !checked) {
      take_within(form, key,
                  fault_in_list(*given, texts.size(), text ? checked.error() : text.error()));
      break;
    }
    texts.emplace_back(*text);
  }
  return texts;
}

Result<> check_plain_name(Bytes name) {
  if (name.empty() || name.size() > longest_name || !is_utf8(name)) {
    return fail(Errc::malformed, "a name must be 1 to {} bytes of UTF-8", longest_name);
  }
  if (escape_controls(name) != name || name.starts_with(' ') || name.ends_with(' ')) {
    return fail(Errc::malformed, "'{}' has a control character, or a space at an end",
                escape_controls(name));
  }
  if (const size_t at = name.find_first_of(",*"); at != Bytes::npos) {
    return fail(Errc::malformed, "'{}' has a {}", name,
                name[at] == ',' ? "comma; several are written as a list, [a, b]" : "*");
  }
  return {};
}

Result<> check_address(Bytes address) {
  WAYBILL_TRY(check_plain_name(address));
  if (address == "bus") {
    return fail(Errc::malformed, "'bus' is the bus's own address");
  }
  for (const Bytes start : {group_prefix, Bytes("route:"), Bytes("amq."), Bytes("mqtt-")}) {
    if (address.starts_with(start)) {
      return fail(Errc::malformed, "an address cannot start with '{}'", start);
    }
  }
  return {};
}

Result<> check_systems_pattern(Bytes pattern) {
  if (pattern.starts_with(group_prefix)) {
    return check_plain_name(pattern.substr(group_prefix.size()));
  }
  std::string example(pattern);
  std::ranges::replace(example, '*', '_');
  return check_address(example);
}

bool is_one_address(Bytes pattern) {
  return !pattern.starts_with(group_prefix) && !pattern.contains('*');
}

std::string read_span(Form& form, Bytes key, Bytes fallback, Duration most) {
  std::string text = form.text(key, fallback);
  const auto span = parse_duration(text);
  form.check(key, span);
  if (span && (*span < 1ms || *span > most)) {
    form.complain(key, fmt::format("must be from 1ms to {}h", most / 1h));
  }
  return text;
}

std::string read_deduplicate(Form& form) {
  std::string text = form.text("deduplicate", "");
  if (!text.empty() && text != "id" && text != "content") {
    form.complain("deduplicate", "must be id or content, or left out");
  }
  return text;
}

engine::Deduplicate deduplicate_of(const Item& item) {
  const Bytes text = text_at(item, "deduplicate");
  if (text.empty()) {
    return engine::Deduplicate::no;
  }
  return text == "id" ? engine::Deduplicate::by_id : engine::Deduplicate::by_content;
}

std::vector<Reference> common_needs(const Item& item) {
  std::vector<Reference> needs{{&vhosts(), {{"name", engine::bus_host}}}};
  if (item.at("retry") != "") {
    needs.push_back({&retry_policies(), {{"name", item.at("retry")}}, "retry"});
  }
  return needs;
}

Result<> check_bus_queue_is_empty(engine::Engine& engine, Bytes name) {
  const engine::Queue& queue = *engine.find_host(engine::bus_host)->find_queue(name);
  if (const uint64_t count = queue.count_all()) {
    return fail(
        Errc::precondition_failed,
        "{} would be removed, but it holds {} message{}; move or drop them first, or delete "
        "its system or route by name",
        queue.describe(), count, count == 1 ? "" : "s");
  }
  return {};
}

}  // namespace waybill::definitions
