#include "engine/queue_settings.hpp"

#include <algorithm>

#include "engine/bus_port.hpp"
#include "engine/consumer.hpp"
#include "engine/equivalence.hpp"
#include "engine/matcher.hpp"
#include "engine/publication.hpp"

namespace waybill::engine {
namespace {

// What is wrong with a value, as the Erlang term that RabbitMQ prints. Empty if nothing is.
using Fault = std::string;

constexpr std::array<Bytes, 3> overflow_names{"drop-head", "reject-publish", "reject-publish-dlx"};

Fault unacceptable(const Field& field) {
  return fmt::format("{{unacceptable_type,{}}}", field.type_name());
}

Fault any_integer(const Field& field) {
  return field.integer() ? Fault()
                         : fmt::format(R"("expected integer, got {}")", field.type_name());
}

Fault within(const Field& field, int64_t least, int64_t most, Bytes too_large) {
  const auto value = field.integer();
  if (!value) {
    return any_integer(field);
  }
  if (*value < least) {
    return fmt::format("{{{},{}}}", *value < 0 ? "value_negative" : "value_zero", *value);
  }
  return *value > most ? fmt::format("{{{},{}}}", too_large, *value) : Fault();
}

Fault count(const Field& field) {
  return within(field, 0, INT64_MAX, "");
}

Fault lifetime(const Field& field) {
  return within(field, 0, max_ttl_ms, "value_too_large");
}

Fault lease(const Field& field) {
  return within(field, 1, max_ttl_ms, "value_too_large");
}

Fault priority(const Field& field) {
  return within(field, 0, UINT8_MAX, "max_value_exceeded");
}

Fault flag(const Field& field) {
  return field.boolean() ? Fault() : unacceptable(field);
}

Fault name(const Field& field) {
  if (!field.is_text()) {
    return unacceptable(field);
  }
  return field.value.size() > UINT8_MAX ? R"("longer than 255 bytes")" : "";
}

Fault overflow(const Field& field) {
  if (!field.is_text()) {
    return unacceptable(field);
  }
  return std::ranges::count(overflow_names, field.value) == 0 ? "invalid_overflow" : "";
}

Fault deduplication(const Field& field) {
  const bool is_known = field.is_text() && (field.value == "id" || field.value == "content");
  return is_known ? "" : R"("expected 'id' or 'content'")";
}

Fault queue_type(const Field& field) {
  if (!field.is_text()) {
    return unacceptable(field);
  }
  if (field.value == "classic" || field.value == "quorum") {
    return {};
  }
  return fmt::format(R"("unsupported queue type '{}'")", field.value);
}

struct Rule {
  Bytes argument;
  Fault (*check)(const Field&);
  Bytes wanted;  // in plain words
};

constexpr Bytes a_lease = "a whole number of milliseconds, from 1 up to ten years";
constexpr Bytes a_count = "a whole number, 0 or more";
constexpr Bytes a_name = "a text of at most 255 bytes";
constexpr Bytes a_flag = "true or false";

constexpr std::array queue_rules{
    Rule{"x-expires", lease, a_lease},
    Rule{"x-message-ttl", lifetime, "a whole number of milliseconds, from 0 up to ten years"},
    Rule{"x-dead-letter-exchange", name, a_name},
    Rule{"x-dead-letter-routing-key", name, a_name},
    Rule{"x-max-length", count, a_count},
    Rule{"x-max-length-bytes", count, a_count},
    Rule{"x-max-priority", priority, "a whole number from 0 to 255"},
    Rule{"x-overflow", overflow, "drop-head, reject-publish or reject-publish-dlx"},
    Rule{"x-single-active-consumer", flag, a_flag},
    Rule{"x-retry-policy", name, a_name},
    Rule{"x-consumer-timeout", lease, a_lease},
    Rule{"x-deduplicate", deduplication, "id or content"},
    Rule{"x-ingress-timestamp", flag, a_flag},
    Rule{"x-last-value-key", name, a_name},
};

std::unexpected<Error> invalid(Bytes argument, Bytes subject, Bytes fault) {
  return fail(Errc::precondition_failed, "invalid arg '{}' for {}: {}", argument, subject, fault);
}

std::unexpected<Error> unwanted(Bytes spelling, const Field& field, Bytes wanted) {
  std::string value = field.is_void() ? "null" : field.to_text();
  if (field.is_text()) {
    value = fmt::format(R"(the text "{}")", value);
  } else if (field.type == 'A' || field.type == 'F') {
    value = field.type == 'A' ? "a list" : "a table";
  }
  return fail(Errc::malformed, "'{}' cannot be {}: it must be {}", spelling, value, wanted);
}

Result<> check(const Rule& rule, Table arguments, Bytes subject) {
  const auto field = arguments.find(rule.argument);
  const Fault fault = field ? rule.check(*field) : Fault();
  return fault.empty() ? Result<>() : invalid(rule.argument, subject, fault);
}

Result<> check_names_exchange(Bytes argument, Table arguments, Bytes subject) {
  const auto field = arguments.find(argument);
  if (field && !field->is_text()) {
    return fail(Errc::precondition_failed, "invalid type '{}' for arg '{}' in {}",
                field->type_name(), argument, subject);
  }
  return {};
}

}  // namespace

Deduplicate deduplication_in(Table arguments) {
  const Bytes asked = arguments.text("x-deduplicate");
  if (asked.empty()) {
    return Deduplicate::no;
  }
  return asked == "id" ? Deduplicate::by_id : Deduplicate::by_content;
}

QueueSettings QueueSettings::from(Table arguments) {
  const auto duration = [&](Bytes argument) {
    const auto value = arguments[argument].integer();
    return value ? std::optional(Duration(*value)) : std::nullopt;
  };
  const auto text = [&](Bytes argument) {
    const auto field = arguments.find(argument);
    return field ? std::optional(std::string(field->value)) : std::nullopt;
  };
  const auto limit = [&](Bytes argument) {
    return static_cast<uint64_t>(arguments[argument].integer().value_or(INT64_MAX));
  };
  const auto* overflow =
      std::ranges::find(overflow_names, text("x-overflow").value_or("drop-head"));
  return {.max_length = limit("x-max-length"),
          .max_bytes = limit("x-max-length-bytes"),
          .message_ttl = duration("x-message-ttl"),
          .overflow = static_cast<Overflow>(overflow - overflow_names.begin()),
          .max_priority = static_cast<uint8_t>(arguments.integer("x-max-priority")),
          .single_active_consumer = arguments.flag("x-single-active-consumer"),
          .ingress_timestamp = arguments.flag("x-ingress-timestamp"),
          .deduplicate = deduplication_in(arguments),
          .consumer_timeout = duration("x-consumer-timeout"),
          .expires = duration("x-expires"),
          .dead_letter_exchange = text("x-dead-letter-exchange"),
          .dead_letter_routing_key = text("x-dead-letter-routing-key"),
          .retry_policy = text("x-retry-policy"),
          .last_value_key = std::string(arguments.text("x-last-value-key"))};
}

Result<> check_queue_arguments(Table arguments, Bytes subject) {
  WAYBILL_TRY(check_names_exchange("x-dead-letter-exchange", arguments, subject));
  if (arguments.find(bus_mark)) {
    return invalid(bus_mark, subject, "only the bus has queues with it");
  }
  WAYBILL_TRY(check({"x-queue-type", queue_type}, arguments, subject));
  for (const Rule& rule : queue_rules) {
    WAYBILL_TRY(check(rule, arguments, subject));
  }
  if (arguments.find("x-dead-letter-routing-key") && !arguments.find("x-dead-letter-exchange")) {
    return invalid("x-dead-letter-routing-key", subject, "routing_key_but_no_dlx_defined");
  }
  return {};
}

Result<> check_queue_value(const Field& argument, Bytes spelling) {
  const auto* rule = std::ranges::find(queue_rules, argument.name, &Rule::argument);
  const bool will_do = rule == queue_rules.end() || rule->check(argument).empty();
  return will_do ? Result<>() : unwanted(spelling, argument, rule->wanted);
}

Result<> check_text_value(Table arguments, Bytes argument) {
  const auto field = arguments.find(argument);
  return !field || field->is_text() ? Result<>() : unwanted(argument, *field, "a text");
}

Result<> check_consumer_arguments(Table arguments, Bytes subject) {
  WAYBILL_TRY(check({asking::browse, flag}, arguments, subject));
  WAYBILL_TRY(check({asking::single_active, flag}, arguments, subject));
  return check({"x-priority", any_integer}, arguments, subject);
}

Result<Selector> selector_in(Table arguments, Bytes envelope_prefix) {
  const Field text = arguments[asking::selector];
  Result<Selector> selector = text.is_text() || text.is_void()
                                  ? Selector::parse(text.value, envelope_prefix)
                                  : unwanted(asking::selector, text, "a text");
  // To a protocol, `malformed` would say that the frame itself was.
  if (!selector) {
    selector.error().code = Errc::precondition_failed;
  }
  return selector;
}

Result<> check_exchange_arguments(Bytes type, Table arguments, Bytes subject) {
  if (type == delayed_exchange_type && !make_matcher(routing_type(type, arguments))) {
    return invalid("x-delayed-type", subject, R"("expected direct, topic, fanout or headers")");
  }
  WAYBILL_TRY(check({"x-deduplicate", deduplication}, arguments, subject));
  return check_names_exchange("alternate-exchange", arguments, subject);
}

// The queue type is not compared, since both that are accepted give the same queue.
Result<> check_same_queue_arguments(const Destination& queue, Table current, Table received) {
  for (const Rule& rule : queue_rules) {
    WAYBILL_TRY(check_same_argument(queue, rule.argument, current, received));
  }
  return {};
}

}  // namespace waybill::engine
