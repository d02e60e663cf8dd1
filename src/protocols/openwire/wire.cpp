#include "protocols/openwire/wire.hpp"

#include "base/log.hpp"

namespace waybill::openwire {
namespace {

// A client for Jakarta's API changes the package by itself.
Bytes class_of(const Error& error) {
  switch (error.code) {
    case Errc::access_refused:
      return "javax.jms.JMSSecurityException";
    case Errc::malformed:
      return "javax.jms.InvalidSelectorException";
    case Errc::command_invalid:
    case Errc::not_found:
      return "javax.jms.InvalidDestinationException";
    default:
      return error.catalogued == ErrorCode::queue_full ? "javax.jms.ResourceAllocationException"
                                                       : "javax.jms.JMSException";
  }
}

Draft<Type::throwable> exception_for(const Error& error, Bytes exception_class) {
  return Draft<Type::throwable>()
      .set(Name::exception_class, exception_class.empty() ? class_of(error) : exception_class)
      .set(Name::text, error.text);
}

}  // namespace

void Wire::report(const Error& error, Bytes exception_class) {
  // A client with no listener would never learn of it, and one that sends fast would fill the log.
  if (error.code != Errc::forced && !std::exchange(has_reported_, true)) {
    log_warning("the OpenWire connection from {}: {}", stream().peer().text(), error.text);
  }
  write(
      Draft<Type::connection_error>().set(Name::exception, exception_for(error, exception_class)));
}

void Wire::drop_if_deaf() {
  if (!has_left() && stream().unsent() > 64 * mib + 4 * context().settings.max_message_size) {
    cut({Errc::forced, "it does not read what it is sent"});
  }
}

void Wire::answer(const Value& command) {
  if (command[Name::wants_response].is_set()) {
    hold_receipt();
    write(Draft<Type::response>().set(Name::request_id, command[Name::command_id]));
  }
}

void Wire::answer(const Value& command, const Error& error, Bytes exception_class) {
  if (!command[Name::wants_response].is_set()) {
    return report(error, exception_class);
  }
  write(Draft<Type::exception_response>()
            .set(Name::request_id, command[Name::command_id])
            .set(Name::exception, exception_for(error, exception_class)));
}

}  // namespace waybill::openwire
