// One subscription, and the MESSAGE frames that it writes. Each has a session of its own, so a
// cumulative acknowledgement covers no other's messages. The engine's thread only.
#pragma once

#include "protocols/stomp/wire.hpp"

namespace waybill::stomp {

enum class AckMode : uint8_t { automatic, client, client_individual };

// What a `message-id` or `ack` header names. It is spelled "session.subscription.tag".
struct DeliveryId {
  // Nothing if it is not one of this session's.
  static std::optional<DeliveryId> parse(Bytes text, Bytes session);

  uint64_t subscription;
  uint64_t tag;
};

class Subscription final : public Channel {
 public:
  struct Request {
    std::string id;    // empty if the client gave none
    std::string text;  // of the destination
    Destination destination;
    AckMode mode = AckMode::automatic;
    uint32_t prefetch = 0;
    std::optional<int64_t> priority;
    std::string selector;
    bool browses = false;
    bool is_exclusive = false;  // the others stand by

    // What tells it from the connection's others.
    const std::string& name() const { return id.empty() ? text : id; }
  };

  Subscription(Wire& wire, uint64_t serial, Request request);

  Result<> start(engine::Queue& queue);
  // What it was given may still be acknowledged.
  void stop() { session().cancel(request_.name()); }
  bool is_finished() { return !session().is_consuming(); }
  Result<> settle(uint64_t tag, engine::Outcome outcome);

  uint64_t serial() const { return serial_; }
  const Request& request() const { return request_; }
  const std::string& queue() const { return queue_; }

 private:
  void deliver(const engine::Consumer& consumer, const engine::Delivery& delivery) override;
  void cancelled(const engine::Consumer& consumer) override;
  void ran_dry(const engine::Consumer& consumer) override;
  engine::Session::Details details() const override;
  void note_route(const Message& message);

  Wire& stomp_;
  const uint64_t serial_;
  const Request request_;
  std::string queue_;

  // The parts of a frame that repeat, as they go on the wire.
  std::string start_;
  std::string id_start_;
  std::string ack_start_;  // empty if there is no such header
  Buffer destination_line_;
  // What the last of these was made for.
  std::string exchange_;
  std::string key_;
  std::string spelled_;
};

}  // namespace waybill::stomp
