// A started fake machine with small storage limits, and one client of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/session.hpp"
#include "fakes/fake_machine.hpp"
#include "storage/format.hpp"

namespace waybill::unit {

using Bodies = std::vector<std::string>;

// "0", "1", and so on, from `first` up to but not including `end`.
Bodies numbered(int first, int end);
storage::Limits small_limits();

class Broker : EventSink, engine::Client::Connection, engine::Session::Outlet {
 public:
  struct Sending {
    Bytes exchange;
    bool persistent = true;
    uint8_t priority = 0;
    Bytes expiration;
    Table headers;
  };

  struct Taken {
    std::string body;
    uint64_t tag = 0;
    bool redelivered = false;
    storage::Position position{};
  };

  struct Seen {
    EventKind kind;
    MessageId id;
    std::string queue;
    std::string user;
    MessageId successor;
  };

  struct Stored {
    storage::Extent extent;
    std::string file;
  };

  explicit Broker(const storage::Limits& limits = small_limits());

  void start();
  void stop();
  void lose_power();
  void pass(Duration time);

  // A durable queue.
  engine::Queue& declare(Bytes name, const TableWriter& arguments = {});
  engine::Queue& queue(Bytes name) { return *machine.host().find_queue(name); }
  engine::Session& session() { return *session_; }

  // Ends no turn once it is admitted, so the message is not on disk yet.
  void send(Bytes key, Bytes body, const Sending& sending);
  // These wait for the sync, as a client does for its confirms.
  void publish(Bytes key, const Bodies& bodies, const Sending& sending);
  void publish(Bytes key, const Bodies& bodies) { publish(key, bodies, {}); }

  // Nothing if the queue is empty.
  std::optional<Taken> get(Bytes name, bool acknowledges = false);
  Bodies drain(Bytes name);
  // In slices of up to `most`. A damaged message has an empty body.
  Bodies browse(Bytes name, const engine::Selection& selection, size_t most = SIZE_MAX);
  // To its end.
  void run_job(Bytes name, engine::Job::Order order);

  // The intact records of one type in the journal's files, oldest first.
  std::vector<Stored> records(storage::RecordType type);
  void flip_bit(const std::string& file, size_t offset);
  void damage(const Stored& record);
  // What the offline check says. The broker must be stopped.
  std::vector<std::string> findings();

  storage::Rider* rider = nullptr;  // from the next start on, in the seat of the trace store
  std::vector<Seen> events;
  size_t peak_memory = 0;
  size_t waits_for_disk = 0;
  fakes::FakeMachine machine;

 private:
  void attach(storage::Journal& journal) override;
  void record(const Event& event) override;
  void resume() override {}
  void synced() override {}
  void burst_ended() override {}
  void deliver(const engine::Consumer& /*to*/, const engine::Delivery& /*what*/) override {}
  void deliver_got(const engine::Delivery& delivery, uint64_t remaining) override;
  void return_unroutable(const Message& /*message*/) override {}
  void cancelled(const engine::Consumer& /*consumer*/) override {}

  void settle();
  void pass_until(const std::function<bool()>& condition);
  void disconnect();

  storage::Salt salt_{};
  Taken taken_;
  std::optional<engine::Client> client_;
  std::optional<engine::Session> session_;
};

}  // namespace waybill::unit
