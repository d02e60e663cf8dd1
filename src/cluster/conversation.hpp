// One of this engine's sessions, as far as it uses remote queues. Each of their homes has a mirror
// of it, which holds its real consumers and deliveries. The engine's thread only.
#pragma once

#include "cluster/caller.hpp"

namespace waybill::cluster {

class Conversation final : public engine::Attachment {
 public:
  Conversation(Switchboard& board, Caller& caller, engine::Session& session);
  ~Conversation() override;

  static Conversation* of(const engine::Session& session) {
    return static_cast<Conversation*>(session.attachment.get());
  }
  uint64_t id() const { return id_; }
  engine::Session& session() const { return session_; }
  Caller& caller() const { return caller_; }

  // The journal's link, with the mirror in place. It must be linked.
  Peer& open(Home home);
  void write_consumer(Writer& fields, const engine::Consumer& consumer,
                      const engine::Queue& queue) const;
  // A mirror gives nothing out between a new consumer and this.
  void send_window(Home home);
  void send_windows();
  void send_credit(const engine::Consumer& consumer);
  void cancel(Home home, Bytes tag);

  void take_delivery(Home home, Reader& fields);
  void take_got(Home home, Reader& fields, bool acknowledges);
  void take_dryness(Home home, Reader& fields);
  void take_cancellation(Home home, Bytes tag);
  // The settlement leaves once `gate` is synced.
  void settle(storage::HoldId slot, engine::Outcome outcome, storage::Ticket gate);
  // For an answer that nobody has read.
  void undo(Request request, Home home, Reader answer);

  // The mirror has gone, so its deliveries are back in their queues. Returns whether a transaction
  // may depend on one of them.
  bool lose(Home home);
  // Its consumers there start again.
  void return_to(Home home);

 private:
  // A delivery, as its home knows it.
  struct Slot {
    uint64_t tag = 0;  // zero once it is void
    Home home = Home::none;
  };

  bool is_open(Home home) const { return (open_ >> std::to_underlying(home) & 1) != 0; }
  engine::Consumer* find_consumer(Home home, Bytes tag) const;
  void pass_on(Home home, engine::Consumer* consumer, Reader& fields, bool acknowledges,
               uint64_t remaining);
  void send_settlement(const Slot& slot, engine::Outcome outcome);

  Switchboard& board_;
  Caller& caller_;
  engine::Session& session_;
  const uint64_t id_;
  engine::Homes open_ = 0;
  std::vector<Slot> slots_;
  std::vector<storage::HoldId> free_slots_;
};

}  // namespace waybill::cluster
