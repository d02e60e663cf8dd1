// A session of another engine's client, at the home of queues that it uses. The engine's thread
// only.
#pragma once

#include "cluster/wire.hpp"
#include "engine/session.hpp"

namespace waybill::cluster {

class StandIn;

class Mirror final : engine::Session::Outlet {
 public:
  Mirror(StandIn& owner, uint64_t id, uint16_t number);

  uint64_t id() const { return id_; }
  StandIn& owner() const { return owner_; }
  engine::Session& session() { return session_; }

  // Takes a consumer's terms, after the ids of its queue and its session. Gives its tag.
  Result<Bytes> subscribe(engine::Queue* queue, Reader& fields, bool tells_of_failure);
  // Writes nothing if the queue has nothing.
  Result<> get(engine::Queue& queue, Writer& answer);
  void take_credit(Reader& fields);
  void settle(const Settlement& settlement);

 private:
  void deliver(const engine::Consumer& consumer, const engine::Delivery& delivery) override;
  void deliver_got(const engine::Delivery& delivery, uint64_t remaining) override;
  void return_unroutable(const Message& /*message*/) override {}  // the client's own engine does
  void cancelled(const engine::Consumer& consumer) override;
  void ran_dry(const engine::Consumer& consumer) override;
  engine::Session::Details details() const override { return {.number = number_}; }

  StandIn& owner_;
  const uint64_t id_;
  const uint16_t number_;
  Writer* answer_ = nullptr;  // during a get
  engine::Session session_;
};

}  // namespace waybill::cluster
