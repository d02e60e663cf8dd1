#include "engine/publication.hpp"

#include <charconv>

#include "message/jms.hpp"

namespace waybill::engine {

Result<> Publication::take(const Message& message) {
  message_ = message;
  ttl_.reset();
  standing_.reset();
  has_instructions_ = has_long_key_ = false;
  copies_ = {};
  blind_copies_ = {};
  if (!properties_.decode(message.properties)) [[unlikely]] {
    return fail(Errc::malformed, "malformed message properties");
  }
  if (has_engine_annotations(message)) [[unlikely]] {
    has_long_key_ = whole_key(message).size() > message.routing_key.size();
    blind_copies_ = message.annotations[annotation::blind_copies].array();
  }
  if (properties_.has(Property::headers)) {
    WAYBILL_TRY(take_headers());
  }
  return properties_.has(Property::expiration) ? take_expiration() : Result<>();
}

void Publication::replace_properties(const Properties& changed) {
  own_properties_ = changed.encode();
  message_.properties = own_properties_;
  standing_.reset();
  ensure(properties_.decode(own_properties_));
  copies_ = properties_.headers()["CC"].array();
}

void Publication::annotate(Bytes name, Bytes value) {
  replace_annotations(TableWriter(message_.annotations).text(name, value));
}

void Publication::replace_routing_key(Bytes key) {
  own_key_ = key;
  message_.routing_key = own_key_;
}

void Publication::replace_annotations(const TableWriter& changed) {
  own_annotations_ = changed.bytes();
  message_.annotations = Table(own_annotations_);
  blind_copies_ = message_.annotations[annotation::blind_copies].array();
}

Result<> Publication::take_headers() {
  const Table headers = properties_.headers();
  WAYBILL_TRY(check_table(headers));
  std::optional<Array> blind;
  bool is_grouped = false;
  for (const Field& header : headers) {
    has_instructions_ |=
        header.name == instruction::delay || header.name == instruction::scheduled ||
        header.name == instruction::duplicate_id || header.name == instruction::deduplication ||
        header.name.starts_with("AMQ_SCHEDULED_");
    is_grouped |=
        header.name == jms::header::group_id || header.name == jms::header::artemis_group_id;
    if (header.name != "CC" && header.name != "BCC") [[likely]] {
      continue;
    }
    if (header.type != 'A') {
      return fail(Errc::precondition_failed,
                  R"(invalid message: {{unacceptable_type_in_header,"{}",{}}})", header.name,
                  header.type_name());
    }
    if (header.name == "CC") {
      copies_ = header.array();
    } else {
      blind = header.array();
    }
  }
  if (is_grouped && !message_.annotations.find(annotation::grouped)) {
    replace_annotations(TableWriter(message_.annotations).flag(annotation::grouped, true));
  }
  if (blind) {
    replace_annotations(TableWriter(message_.annotations).array(annotation::blind_copies, *blind));
    const TableWriter visible(headers, {"BCC"});
    Properties changed = properties_;
    changed.set(Property::headers, visible.bytes());
    replace_properties(changed);
  }
  return {};
}

Result<> Publication::take_expiration() {
  const Bytes text = properties_.get(Property::expiration);
  const Bytes digits = text.starts_with('+') ? text.substr(1) : text;
  const char* end = digits.data() + digits.size();
  int64_t value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  std::string fault;
  if (error == std::errc::invalid_argument) {
    fault = "no_integer";
  } else if (stop != end) {
    fault = fmt::format(R"({{leftover_string,"{}"}})", Bytes(stop, end));
  } else if (digits.starts_with('-') && (value != 0 || error != std::errc{})) {
    fault = fmt::format("{{value_negative,{}}}", digits);
  } else if (error != std::errc{} || value > max_ttl_ms) {
    fault = fmt::format("{{value_too_large,{}}}", digits);
  } else {
    ttl_ = Duration(value);
    return {};
  }
  return fail(Errc::precondition_failed, "invalid expiration '{}': {}", text, fault);
}

}  // namespace waybill::engine
