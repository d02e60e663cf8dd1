// Sends a client's messages. It remembers its last route, so one for each producer is quickest, and
// one for a connection will do. The engine's thread only.
#pragma once

#include "protocols/jms/content.hpp"
#include "protocols/jms/wire.hpp"

namespace waybill::jms {

class Transaction;

// What became of one publish: an error if a full queue refused it, whose `catalogued` is then
// `queue_full`. It notes the sync that a receipt must wait for.
Result<Step> publish(Wire& wire, engine::Session& session, engine::Publication& publication,
                     Bytes spelled_destination, bool* is_routed = nullptr);

class Sender {
 public:
  explicit Sender(Wire& wire) : wire_(wire) {}

  // For a producer that names its destination beforehand: checks the user's rights, and declares a
  // queue. send() does so too.
  Result<> prepare(const Destination& named);

  // It sees to flow control and the limit on size. A queue or topic named `bus` is the bus's
  // exchange, where there is one. A temporary or known queue that is missing gives `not_found`.
  // After `wait` or `pending`, the connection's next send must be the same.
  Result<Step> send(std::span<const Destination> to, const Content& content,
                    Transaction* transaction = nullptr);
  Result<Step> send(const Destination& to, const Content& content,
                    Transaction* transaction = nullptr) {
    return send({&to, 1}, content, transaction);
  }
  // Whether its last message outside a transaction had a queue to go to.
  bool was_routed() const { return was_routed_; }

 private:
  Result<Step> send_one(const Destination& to, const Content& content, Transaction* transaction);

  Wire& wire_;
  std::unique_ptr<Channel> channel_;  // from the first send outside a transaction
  Packer packer_;
  engine::Publication publication_;
  size_t progress_ = 0;  // through a composite destination
  bool was_routed_ = false;
};

}  // namespace waybill::jms
