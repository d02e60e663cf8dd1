#include "connectors/fields.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "bus/answer_text.hpp"

namespace waybill::connectors {
namespace {

bool is_property(Bytes name) {
  return name == "content-type" || name == "content-encoding";
}

}  // namespace

Fields fields_of(const bus::Bus& bus, const Message& message) {
  net::HttpHeaders headers;
  std::string content_type = bus.http_envelope().write(message, headers);
  Fields fields = fields_in(bus, headers);
  fields["content-type"] = std::move(content_type);
  return fields;
}

Fields fields_in(const bus::Bus& bus, const net::HttpHeaders& headers) {
  const std::string prefix = bus.http_envelope().name_of(envelope::prefix);
  Fields fields;
  for (const auto& [spelled, value] : headers) {
    std::string name = boost::to_lower_copy(spelled, std::locale::classic());
    if (is_property(name)) {
      fields.emplace(std::move(name), value);
    } else if (bus.http_envelope().is_field(name)) {
      name.erase(0, name.starts_with(prefix) ? prefix.size() : 0);
      std::string& kept = fields[name];
      if (kept.empty() || name == "destination" || name == "file") {
        kept += (kept.empty() ? "" : ",") + bus::from_header_value(value);
      }
    }
  }
  return fields;
}

Result<std::string> properties_of(const bus::Bus& bus, const Fields& fields) {
  const bus::HttpEnvelope& names = bus.http_envelope();
  const std::string prefix = names.name_of(envelope::prefix);
  net::HttpHeaders headers;
  for (const auto& [name, value] : fields) {
    if (!value.empty()) {
      headers.emplace_back(is_property(name) || names.is_field(name) ? name : prefix + name, value);
    }
  }
  return names.properties_of(headers, bus::HttpEnvelope::Encoded::no);
}

std::string completed(const bus::Bus& bus, Bytes properties, const Fields& fields) {
  Properties all;
  ensure(all.decode(properties));
  const std::string prefix = bus.http_envelope().name_of(envelope::prefix);
  TableWriter headers(all.headers());
  for (const auto& [name, value] : fields) {
    const std::string header = prefix + name;
    if (value.empty() || (name == "priority" && all.has(Property::priority))) {
      continue;
    }
    if (name == "content-type") {
      all.set(Property::content_type,
              all.has(Property::content_type) ? all.get(Property::content_type) : Bytes(value));
    } else if (std::ranges::none_of(all.headers(), [&](const Field& one) {
                 return net::is_same_word(one.name, header);
               })) {
      headers.text(header, value);
    }
  }
  all.set(Property::headers, headers.bytes());
  return all.encode();
}

Bytes field(const Fields& fields, Bytes name) {
  const auto found = fields.find(name);
  return found != fields.end() ? Bytes(found->second) : Bytes();
}

Result<> check_is_no_report(const Fields& fields) {
  if (field(fields, "source") != bus::own_address ||
      field(fields, "data-type") != bus::error_type) {
    return {};
  }
  return fail(
      Errc::precondition_failed,
      "it is the bus's report of {} for the message '{}', and this recipient takes no reports",
      field(fields, "error-code"), field(fields, "correlation-id"));
}

Result<std::string> fill_in(Bytes pattern, const std::function<std::string(Bytes name)>& value) {
  std::string text;
  for (size_t at = 0; (at = pattern.find_first_of("{}")) != Bytes::npos;) {
    text += pattern.substr(0, at);
    pattern.remove_prefix(at);
    const size_t end = pattern.find_first_of("{}", 1);
    if (end == 1 && pattern[0] == pattern[1]) {
      text += pattern[0];
    } else if (pattern[0] == '{' && end != Bytes::npos && end > 1 && pattern[end] == '}') {
      text += value(pattern.substr(1, end - 1));
    } else {
      return fail(Errc::malformed, "braces must enclose a name, or be doubled");
    }
    pattern.remove_prefix(end + 1);
  }
  return text += pattern;
}

bus::Verdict failed(bus::Verdict::Is is, std::string words, std::optional<bool> can_retry_help) {
  return bus::Verdict::of(is, bus::fit_to_show(std::move(words), {}), can_retry_help);
}

}  // namespace waybill::connectors
