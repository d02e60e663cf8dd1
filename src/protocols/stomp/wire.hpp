// What the parts of a STOMP connection share: its terms, its replies and its end. The engine's
// thread only.
#pragma once

#include "engine/virtual_host.hpp"
#include "protocols/line/line.hpp"
#include "protocols/stomp/encoder.hpp"
#include "protocols/stomp/terms.hpp"

namespace waybill::stomp {

using protocols::Step;

class Wire : public protocols::Line {
 public:
  const Terms& terms() const { return terms_; }
  engine::Context& context() const { return engine_.context(); }
  FrameWriter writer() { return {output(), terms_.version}; }

  // If `journaled`, the next receipt waits for the disk, whichever frame asks for it.
  void owe_sync(bool journaled) { owes_sync_ |= journaled; }

  // Sends an ERROR, with one header more if that has a value, and closes. It destroys nothing, so
  // the engine may be calling.
  void refuse(const Error& error, Frame::Other about = {});

  // Each session is listed as a channel, under the lowest number that is free.
  uint16_t take_channel_number();
  void free_channel_number(uint16_t number) { channel_numbers_[number - 1] = false; }

 protected:
  using Line::Line;

  Duration heartbeat() const override { return terms_.client_beat; }
  void write_receipt(Bytes id);

  Terms terms_;

 private:
  std::vector<bool> channel_numbers_;  // those in use
  bool owes_sync_ = false;
};

// An engine session that takes no deliveries, unless a subclass does.
class Channel : public engine::Session::Outlet {
 public:
  explicit Channel(Wire& wire)
      : wire_(wire), number_(wire.take_channel_number()), session_(wire.client(), *this) {}
  Channel(const Channel&) = delete;
  ~Channel() override { wire_.free_channel_number(number_); }

  engine::Session& session() { return session_; }

 protected:
  void deliver(const engine::Consumer& /*to*/, const engine::Delivery& /*what*/) override {}
  void deliver_got(const engine::Delivery& /*delivery*/, uint64_t /*remaining*/) override {}
  void return_unroutable(const Message& /*message*/) override {}
  void cancelled(const engine::Consumer& /*consumer*/) override {}
  engine::Session::Details details() const override { return {.number = number_}; }

  Wire& wire_;

 private:
  const uint16_t number_;
  engine::Session session_;
};

}  // namespace waybill::stomp
