// Publisher confirms of one channel. They go out in order, many in one frame, each once its
// message is on disk. The engine's thread only.
#pragma once

#include "engine/session.hpp"
#include "protocols/amqp/wire.hpp"

namespace waybill::amqp {

class Confirms {
 public:
  Confirms(Wire& wire, uint16_t channel) : wire_(wire), channel_(channel) {}

  void add(const engine::Session::Published& published) {
    ++last_;
    if (published.refused) [[unlikely]] {
      refuse();
      return;
    }
    if (published.journaled) {
      ticket_ = wire_.client().context().store.journal().demand_sync();
    }
    if (waiting_.empty() || waiting_.back().ticket != ticket_) {
      waiting_.push_back({ticket_, 0, 0});
    }
    waiting_.back().last = last_;
    ++waiting_.back().count;
  }

  uint64_t waiting() const;
  // Sends those that are safe. Returns whether any still wait, and then has the client await them.
  bool send_synced();
  // For a channel that is closing: sends all, behind a hold on the output.
  void send_all();

 private:
  struct Run {
    storage::Ticket ticket;
    uint64_t last;
    uint64_t count;
  };

  void refuse();
  void send_before(std::vector<Run>::const_iterator end);

  Wire& wire_;
  std::vector<Run> waiting_;
  uint64_t last_ = 0;
  storage::Ticket ticket_{};
  const uint16_t channel_;
};

}  // namespace waybill::amqp
