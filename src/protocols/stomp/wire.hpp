// What the parts of a STOMP connection share: its terms, its replies and its end. The engine's
// thread only.
#pragma once

#include "protocols/jms/wire.hpp"
#include "protocols/stomp/encoder.hpp"
#include "protocols/stomp/terms.hpp"

namespace waybill::stomp {

using jms::Channel;
using jms::Destination;
using protocols::as_step;
using protocols::Step;

class Wire : public jms::Wire {
 public:
  const Terms& terms() const { return terms_; }
  FrameWriter writer() { return {output(), terms_.version}; }

  // Sends an ERROR, with one header more if that has a value, and closes. It destroys nothing, so
  // the engine may be calling.
  void refuse(const Error& error, Frame::Other about = {});

 protected:
  using jms::Wire::Wire;

  Duration heartbeat() const override { return terms_.client_beat; }
  void write_receipt(Bytes id);

  Terms terms_;
};

}  // namespace waybill::stomp
