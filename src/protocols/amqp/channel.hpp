// One open channel: it turns frames into calls on a session, and deliveries into frames. The
// engine's thread only.
#pragma once

#include "protocols/amqp/confirms.hpp"
#include "protocols/amqp/incoming.hpp"
#include "protocols/amqp/topology_methods.hpp"

namespace waybill::amqp {

// It stands in its connection's list while it has something to see to at the end of a read, or
// after a sync.
class Channel final : public engine::Session::Outlet, public Link<Channel> {
 public:
  // All channels of a thread share `publication`, which is large and is used for one call.
  Channel(Wire& wire, uint16_t number, engine::Publication& publication);

  // Any frame but those that open and close the channel.
  Result<Step> take(const Frame& frame);
  bool confirms() const { return confirms_.has_value(); }
  bool awaits_content() const { return incoming_.awaits() != Incoming::Awaits::method; }

  // Returns whether it must be called again after a sync.
  bool catch_up();
  // Before a close: what the client was told is done must be on disk when the answer leaves.
  void wind_up();

 private:
  void deliver(const engine::Consumer& consumer, const engine::Delivery& delivery) override;
  void deliver_got(const engine::Delivery& delivery, uint64_t remaining) override;
  void return_unroutable(const Message& message) override;
  void ran_dry(const engine::Consumer& consumer) override;
  void cancelled(const engine::Consumer& consumer) override;
  engine::Session::Details details() const override;

  Result<> start_publish(MethodFields& fields);
  Result<Step> take_header(const Frame& frame);
  Result<Step> take_body(const Frame& frame);
  Result<Step> publish(size_t last_part_size);
  Result<> address_reply();

  Result<Step> take_request(Method method, MethodFields& fields);
  Result<Step> take_method(Method method, MethodFields& fields);
  Result<> take_simple_method(Method method, MethodFields& fields);
  Result<> settle(Method method, MethodFields& fields);
  Result<> qos(MethodFields& fields);
  Result<> consume(MethodFields& fields);
  Result<engine::Queue*> declare_reply_queue(bool no_ack);
  Result<> cancel(MethodFields& fields);
  Result<Step> get(MethodFields& fields);
  Result<> recover(Method method, MethodFields& fields);
  Result<> flow(MethodFields& fields);
  Result<> select_confirms(MethodFields& fields);
  Result<> transact(Method method, MethodFields& fields);

  Wire& wire_;
  engine::Context& context_;
  engine::Publication& publication_;
  const uint16_t number_;
  uint16_t consumer_prefetch_ = 0;  // for consumers that start from now on
  Incoming incoming_;
  std::optional<Confirms> confirms_;
  TopologyMethods topology_;
  std::string reply_address_;
  engine::Session session_;
};

}  // namespace waybill::amqp
