// A connection's messages from their arrival to their settlement, in order. One is accepted only
// once it is on disk. The engine's thread only.
#pragma once

#include <list>

#include "protocols/amqp1/inlet.hpp"

namespace waybill::amqp1 {

class Intake {
 public:
  explicit Intake(Wire& wire) : wire_(wire) {}

  // One that has to wait is copied.
  void take(Arrival arrival);
  bool has_waiting() const { return !waiting_.empty(); }
  void retry();
  // While a full disk holds its messages, the client's consumers must go on settling.
  bool may_be_overtaken() const;

  // Settles those that are safe, and has the client await the rest.
  void settle_synced();
  // For a link or a connection that is ending: settles all, behind a hold on the output.
  void settle_all();
  // What is still unsettled will get no answer.
  void clear();

 private:
  struct Waiting {
    Arrival arrival;
    std::string payload;
  };

  struct Receipt {
    storage::Ticket ticket;
    Inlet* inlet;
    pn_delivery_t* delivery;
    std::unique_ptr<Verdict> verdict;  // null if it is plainly accepted
  };

  bool carry_out(const Arrival& arrival);
  void give_tickets();
  void settle_first(size_t count);

  Wire& wire_;
  std::list<Waiting> waiting_;
  size_t waiting_bytes_ = 0;
  std::vector<Receipt> receipts_;
  size_t ticketed_ = 0;  // the others came in this read, and will share a ticket
  storage::Ticket ticket_{};
  bool owes_sync_ = false;
};

}  // namespace waybill::amqp1
