// A client with one session, which acts at random.
#pragma once

#include "engine/session.hpp"
#include "fakes/fake_machine.hpp"
#include "simulation/witness.hpp"

namespace waybill::simulation {

class Participant : public engine::Client::Connection, public engine::Session::Outlet {
 public:
  struct Outgoing {
    Bytes exchange;
    Bytes routing_key;
    uint64_t serial;
    size_t size;
    uint8_t priority;
    bool persistent;
    Witness::Expected expected;
  };

  Participant(fakes::FakeMachine& machine, Model& model, Witness& witness, bool transactional);

  // False if the broker holds publishers.
  bool publish(const Outgoing& outgoing);
  // Returns whether the queue had nothing.
  bool get(engine::Queue& queue, bool acknowledges);
  void consume(engine::Queue& queue);
  void cancel();
  void settle();
  void end_transaction(bool commits);
  bool has_uncommitted_publishes() const { return !uncommitted_.empty(); }

 private:
  void resume() override {}
  void synced() override {}
  void burst_ended() override {}
  void deliver(const engine::Consumer& consumer, const engine::Delivery& delivery) override;
  void deliver_got(const engine::Delivery& delivery, uint64_t remaining) override;
  void return_unroutable(const Message& /*message*/) override {}
  void cancelled(const engine::Consumer& /*consumer*/) override {}
  void receive(const engine::Delivery& delivery, bool acknowledges);

  fakes::FakeMachine& machine_;
  Model& model_;
  Witness& witness_;
  std::vector<uint64_t> open_tags_;
  std::vector<uint64_t> uncommitted_tags_;
  std::deque<Witness::Expected> uncommitted_;
  uint64_t consumers_ = 0;
  bool get_acknowledges_ = false;
  engine::Client client_;
  engine::Session session_;
};

}  // namespace waybill::simulation
