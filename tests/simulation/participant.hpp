// A client with one session, which acts at random.
#pragma once

#include "engine/session.hpp"
#include "fakes/fake_machine.hpp"
#include "simulation/witness.hpp"

namespace waybill::simulation {

inline constexpr Bytes everyone = "amq.fanout";  // every queue but the graveyard is bound to it

class Participant : public engine::Client::Connection, public engine::Session::Outlet {
 public:
  struct Outgoing {
    bool to_all;
    std::string routing_key;
    size_t size;
    Duration delay;
    Model::Stay stay;  // if it is `filtered`, its serial number is its duplicate id
  };

  Participant(fakes::FakeMachine& machine, Model& model, Witness& witness, bool transactional);
  ~Participant() override { end_session(); }

  // False if the broker holds publishers, or this one must wait for the duplicate filter.
  bool publish(const Outgoing& outgoing);
  // Repeats a publish that had to wait, if the engine has said so. Returns whether none is left.
  bool finish_publishing();
  // Returns whether the queue had nothing.
  bool get(engine::Queue& queue, bool acknowledges);
  void consume(engine::Queue& queue);
  void cancel();
  void settle();
  // Takes the next message, if it is at hand, and rejects it.
  void refuse(engine::Queue& queue);
  void end_transaction(bool commits);
  bool has_uncommitted_publishes() const { return !uncommitted_.empty(); }

 private:
  void resume() override { is_resumed_ = true; }
  void time_out(engine::Session& session, const Error& why) override;
  void synced() override {}
  void burst_ended() override {}
  void deliver(const engine::Consumer& consumer, const engine::Delivery& delivery) override;
  void deliver_got(const engine::Delivery& delivery, uint64_t remaining) override;
  void return_unroutable(const Message& /*message*/) override {}
  void cancelled(const engine::Consumer& /*consumer*/) override {}
  void receive(const engine::Delivery& delivery, bool acknowledges);
  std::vector<std::string> targets_of(const Outgoing& outgoing);
  bool send(const Outgoing& outgoing);
  void begin_session();
  void end_session();

  fakes::FakeMachine& machine_;
  Model& model_;
  Witness& witness_;
  std::vector<uint64_t> open_tags_;
  std::vector<uint64_t> uncommitted_tags_;
  std::deque<Witness::Expected> uncommitted_;
  std::optional<Outgoing> screened_;
  uint64_t consumers_ = 0;
  bool get_acknowledges_ = false;
  const bool is_transactional_;
  bool is_resumed_ = false;
  engine::Client client_;
  std::unique_ptr<engine::Session> session_;
};

}  // namespace waybill::simulation
