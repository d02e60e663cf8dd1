#include "protocols/stomp/wire.hpp"

#include "base/encodings.hpp"
#include "base/log.hpp"

namespace waybill::stomp {
namespace {

// Programs written for RabbitMQ look for its names of AMQP's errors.
Bytes title_of(Errc code) {
  switch (code) {
    case Errc::access_refused:
      return "access_refused";
    case Errc::not_found:
      return "not_found";
    case Errc::resource_locked:
      return "resource_locked";
    case Errc::precondition_failed:
      return "precondition_failed";
    case Errc::not_allowed:
      return "not_allowed";
    case Errc::not_implemented:
      return "not_implemented";
    case Errc::forced:
      return "connection_forced";
    case Errc::bad_frame:
      return "frame_error";
    default:
      return "command_invalid";
  }
}

}  // namespace

void Wire::refuse(const Error& error, Frame::Other about) {
  if (has_left()) {
    return;
  }
  if (error.code != Errc::forced) {
    log_warning("closing the STOMP connection from {}: {}", stream().peer().text(), error.text);
  }
  const std::string text = to_valid_utf8(error.text);
  FrameWriter frame = writer();
  frame.command("ERROR").numbered("content-length:", text.size());
  frame.header("content-type", "text/plain");
  if (has_client()) {
    client().set_congested(true);  // no message may follow
    frame.header("message", title_of(error.code));
  } else {
    frame.header("message", "Bad CONNECT").header("version", "1.0,1.1,1.2");
  }
  if (!about.value.empty()) {
    frame.header(about.name, about.value);
  }
  frame.finish(text);
  leave();
}

void Wire::write_receipt(Bytes id) {
  hold_receipt();
  writer().command("RECEIPT").header("receipt-id", id).finish();
}

}  // namespace waybill::stomp
