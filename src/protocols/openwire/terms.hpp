// The first command each way, in which the two sides agree on the encoding and on keep-alives. Any
// thread.
#pragma once

#include "base/buffer.hpp"
#include "base/clock.hpp"
#include "protocols/openwire/value.hpp"

namespace waybill::openwire {

struct Terms {
  // The client has its way, but for stack traces and frames without a size.
  static Result<Terms> agree(const Value& offer);
  // What a client that has sent these four bytes first is likely to speak, if not OpenWire.
  static Bytes stranger(Bytes start);

  void write_answer(size_t max_frame_size, Buffer& out) const;

  Format format;
  Duration silence{};             // the longest that either side may keep; zero is any
  Duration first_delay{};         // before the client starts to send keep-alives
  std::string client_properties;  // a table
};

}  // namespace waybill::openwire
