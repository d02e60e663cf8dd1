// A connection's output, as its channels share it. The engine's thread only.
#pragma once

#include <vector>

#include "engine/client.hpp"
#include "net/stream.hpp"
#include "protocols/amqp/encoder.hpp"

namespace waybill::amqp {

// What became of a frame.
enum class Step : uint8_t {
  done,
  wait,  // it is offered again when the connection is resumed
};

struct Negotiated {
  uint32_t frame_max = most_frame_max;
  uint16_t channel_max = most_channels;
  std::chrono::seconds heartbeat{};
  std::string mechanism;
  std::string client_properties;  // a table
  bool hears_of_cancels = false;
  bool hears_of_blocks = false;
};

class Wire {
 public:
  Wire(net::Stream& stream, engine::Client& client, const Negotiated& negotiated)
      : stream_(stream), client_(client), negotiated_(negotiated) {}

  engine::Client& client() const { return client_; }
  const Negotiated& negotiated() const { return negotiated_; }

  MethodWriter method(uint16_t channel, Method method) {
    return {stream_.output(), channel, method};
  }
  Buffer& output() { return stream_.output(); }

  void content(uint16_t channel, const Message& message) {
    write_content(stream_.output(), channel, message, negotiated_.frame_max);
    if (stream_.unsent() >= congested_size) [[unlikely]] {
      client_.set_congested(true);
    }
  }
  // Returns whether consumers may go on again.
  bool review_congestion();

  // What is written from now on leaves only once the ticket is synced. Input is handled meanwhile,
  // so replies keep their order and still share syncs.
  void hold_until(storage::Ticket ticket);
  void release_synced();
  bool is_holding() const { return !holds_.empty(); }

  // Whether the client may publish this much now. It is told when it is blocked.
  bool admit(size_t size) {
    const engine::Hindrance hindrance = client_.admit(size);
    if (hindrance != engine::Hindrance::none || blocked_) [[unlikely]] {
      announce(hindrance);
    }
    return hindrance == engine::Hindrance::none;
  }
  bool is_blocked() const { return blocked_; }

  // The bytes of messages that are partly received, on all channels.
  size_t assembling = 0;

 private:
  static constexpr size_t congested_size = 256 * kib;

  struct Hold {
    uint64_t offset;
    storage::Ticket ticket;
  };

  void announce(engine::Hindrance hindrance);

  net::Stream& stream_;
  engine::Client& client_;
  const Negotiated negotiated_;
  std::vector<Hold> holds_;
  bool blocked_ = false;
};

}  // namespace waybill::amqp
