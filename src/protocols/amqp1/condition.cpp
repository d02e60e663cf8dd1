#include "protocols/amqp1/condition.hpp"

namespace waybill::amqp1 {
namespace {

const char* condition_name(Errc code) {
  switch (code) {
    case Errc::access_refused:
      return "amqp:unauthorized-access";
    case Errc::not_found:
      return "amqp:not-found";
    case Errc::resource_locked:
      return "amqp:resource-locked";
    case Errc::precondition_failed:
      return "amqp:precondition-failed";
    case Errc::not_allowed:
      return "amqp:not-allowed";
    case Errc::not_implemented:
      return "amqp:not-implemented";
    case Errc::command_invalid:
      return condition::invalid_field;
    case Errc::malformed:
      return "amqp:decode-error";
    case Errc::bad_frame:
      return "amqp:connection:framing-error";
    case Errc::unexpected_frame:
    case Errc::bad_channel:
      return "amqp:illegal-state";
    case Errc::forced:
      return "amqp:connection:forced";
    default:
      return "amqp:internal-error";
  }
}

}  // namespace

Condition Condition::of(Error error) {
  return {condition_name(error.code), std::move(error.text)};
}

}  // namespace waybill::amqp1
