// A connection's output, as its channels share it. The engine's thread only.
#pragma once

#include "protocols/amqp/encoder.hpp"
#include "protocols/line/line.hpp"

namespace waybill::amqp {

using protocols::Step;

struct Negotiated {
  uint32_t frame_max = most_frame_max;
  uint16_t channel_max = most_channels;
  std::chrono::seconds heartbeat{};
  std::string mechanism;
  std::string client_properties;  // a table
  bool hears_of_cancels = false;
  bool hears_of_blocks = false;
};

class Wire : public protocols::Line {
 public:
  const Negotiated& negotiated() const { return negotiated_; }

  MethodWriter method(uint16_t channel, Method method) { return {output(), channel, method}; }

  void content(uint16_t channel, const Message& message) {
    write_content(output(), channel, message, negotiated_.frame_max);
    note_delivery();
  }

  // The bytes of messages that are partly received, on all channels.
  size_t assembling = 0;

 protected:
  using Line::Line;

  Duration heartbeat() const override { return negotiated_.heartbeat; }
  void announce(engine::Hindrance hindrance) override;

  Negotiated negotiated_;
};

}  // namespace waybill::amqp
