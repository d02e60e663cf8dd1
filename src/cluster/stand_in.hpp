// Another engine's client, as a client of this one: it has the same user, and does here what that
// asks. stand_in_requests.cpp carries the requests out. The engine's thread only.
#pragma once

#include <set>

#include "cluster/mirror.hpp"
#include "cluster/peer.hpp"

namespace waybill::cluster {

// What the stand-ins of one link share.
struct Lobby {
  // Deliveries wait while the link has this much to send.
  static constexpr size_t congested_size = 512 * kib;

  engine::Context& context;
  Peers& peers;
  Wire& wire;
  boost::unordered_flat_map<uint64_t, std::unique_ptr<StandIn>> stand_ins;  // by client
  boost::unordered_flat_map<uint64_t, std::unique_ptr<Mirror>> mirrors;
  List<StandIn> crowded_out;
};

class StandIn final : engine::Client::Connection, public Link<StandIn> {
 public:
  StandIn(Lobby& lobby, uint64_t key, engine::VirtualHost& host, engine::Login login);
  ~StandIn() override;

  engine::Client& client() { return client_; }
  Wire& wire() const { return lobby_.wire; }

  void open(uint64_t session, uint16_t number);
  // Unless its client has `finished`, the broker has ended it, and so its auto-delete queues stay.
  void close(uint64_t session, bool has_finished);
  void cancel(Mirror& mirror, Bytes tag);
  // With its mirrors. It is destroyed by this.
  void leave();

  void take_name(Reader& fields);
  void take_question(Bytes question);
  void secure(uint64_t number);
  bool owes_nothing() const { return question_.empty() && owed_.empty(); }

  void note_rejection() { has_rejected_ = true; }
  void note_delivery();
  void set_congested(bool is_congested);
  // The link has room again.
  void relieve();

 private:
  struct Owed {
    storage::Ticket ticket;
    Buffer frame;
  };

  void resume() override { retry_timer_.start_within(1ms); }
  void synced() override;
  void burst_ended() override;
  void expel(const Error& why) override;
  void time_out(engine::Session& session, const Error& why) override;

  void attempt();
  void send_when_synced(Buffer frame);
  void await_outboxes();

  // stand_in_requests.cpp. These fail with `pending` to be called again when it is resumed.
  Result<> change_definitions(Request request, Reader& fields);
  Result<> use_queue(Request request, engine::Queue* queue, Reader& fields, Writer& answer);
  Result<> empty_queue(Request request, engine::Queue* queue, Reader& fields, Writer& answer);
  Result<engine::Published> publish(Mirror& mirror, const Message& message);
  Result<> commit(Reader& fields, Writer& answer);
  Result<> carry_out(Request request, Reader& fields, Writer& answer);

  Lobby& lobby_;
  engine::Client client_;
  std::set<uint64_t> sessions_;
  std::string question_;
  engine::Publication publication_;
  std::optional<uint64_t> emptied_;  // by the request at hand
  std::unique_ptr<Mirror> committing_;
  size_t commit_progress_ = 0;  // bytes of its messages
  std::deque<Owed> owed_;
  Timer retry_timer_;
  bool is_congested_ = false;  // the real one
  bool has_rejected_ = false;
};

}  // namespace waybill::cluster
