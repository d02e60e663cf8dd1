// What a connection has on any protocol with JMS's behaviours: its client id, its temporary
// destinations, and what its next receipt must wait for. The engine's thread only.
//
// In this folder, whatever returns a Result may fail with `pending` on a node of a cluster. Leave
// the frame unread then, and make the same call on the same object when the line is resumed.
#pragma once

#include <set>

#include "engine/virtual_host.hpp"
#include "protocols/jms/destination.hpp"
#include "protocols/line/line.hpp"

namespace waybill::jms {

using engine::Outcome;
using protocols::Step;

class Wire : public protocols::Line {
 public:
  static constexpr size_t most_channels = 32768;
  static constexpr size_t most_temporaries = 4096;

  engine::Context& context() const { return engine_.context(); }

  // Handles one frame of a client that has logged in, by the cluster's convention. `carry_out`
  // returns a Result<Step>. After `wait`, pause the stream and offer the frame again.
  template <typename CarryOut>
  Result<Step> request(CarryOut carry_out) {
    Result<Step> step = client().is_asking() ? Step::wait : carry_out();
    if (step != Step::done) [[unlikely]] {
      step = protocols::or_wait(std::move(step));
    }
    if (step != Step::wait) {
      client().end_request();
    }
    return step;
  }

  // If `journaled`, the next receipt waits for the disk, whichever frame asks for it.
  void owe_sync(bool journaled) { owes_sync_ |= journaled; }
  // The same, unless the queue's definition and its bindings are safe already.
  void owe_definitions(const engine::Queue& queue);
  // Call it before a receipt is written: that, and all after it, leaves once all is safe.
  void hold_receipt() {
    if (take_debt()) {
      hold_until_synced();
    }
  }
  // For a protocol that holds only the receipt: if this is true, it is good once the ticket of
  // client().demand_sync() is synced.
  bool take_debt() { return std::exchange(owes_sync_, false); }

  // Before all else. It fails with `resource_locked` while another connection has the id.
  Result<> claim_client_id(Bytes id) { return client().take_name(id); }
  const std::string& client_id() const { return client().name(); }

  // It lasts until it is deleted or the connection ends, and only this connection reads it. For a
  // name of the broker's choice, take client().request_token().
  Result<> create_temporary(const Destination& destination);
  // It fails with `precondition_failed` while it has a consumer.
  Result<> delete_temporary(const Destination& destination);
  bool has_temporary(const Destination& destination) const;

  // Returns whether there was one. It fails with `precondition_failed` while that has a consumer.
  Result<bool> delete_unused_queue(Bytes name);

  // Each session is listed as a channel, under the lowest number that is free.
  uint16_t take_channel_number();
  void free_channel_number(uint16_t number) { channel_numbers_[number - 1] = false; }
  Result<> check_room_for_channel() const;

 protected:
  using Line::Line;

  // For a client that says goodbye or is sent away. `clear` must destroy all its transactions,
  // receivers and senders. Its temporary queues go too, once its last rejections are dead-lettered.
  void end_sessions(const std::function<void()>& clear);

 private:
  std::vector<bool> channel_numbers_;  // those in use
  size_t channel_count_ = 0;
  std::set<std::pair<bool, std::string>> temporaries_;  // whether it is a queue, and its key
  std::string doomed_;                                  // a queue whose deletion is pending
  size_t uncommitted_bytes_ = 0;                        // in all its transactions
  bool owes_sync_ = false;

  friend class Channel;
  friend class Transaction;
};

// An engine session that takes no deliveries, unless a subclass does.
class Channel : public engine::Session::Outlet {
 public:
  explicit Channel(Wire& wire)
      : wire_(wire), number_(wire.take_channel_number()), session_(wire.client(), *this) {
    ++wire.channel_count_;
  }
  Channel(const Channel&) = delete;
  ~Channel() override {
    --wire_.channel_count_;
    wire_.free_channel_number(number_);
  }

  engine::Session& session() { return session_; }
  const engine::Session& session() const { return session_; }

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

}  // namespace waybill::jms
