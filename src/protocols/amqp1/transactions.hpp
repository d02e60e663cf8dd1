// A connection's open transactions, which any of its links may work in. The engine's thread only.
#pragma once

#include "protocols/amqp1/endpoint.hpp"
#include "protocols/jms/transaction.hpp"

namespace waybill::amqp1 {

class Outlet;

class Transactions {
 public:
  static constexpr size_t most = size_t{highest_channel} + 1;

  struct Open {
    Open(Wire& wire, const Endpoint& declarer) : work(wire), coordinator(&declarer) {}

    jms::Transaction work;
    const Endpoint* coordinator;
    // Those whose outcome the client has given, and left for the broker to settle.
    std::vector<std::pair<std::shared_ptr<Outlet>, pn_delivery_t*>> unsettled;
  };

  explicit Transactions(Wire& wire) : wire_(wire) {}

  // A message to a coordinator. Nothing while it has to wait.
  std::optional<Verdict> control(const Endpoint& coordinator, const Value& request);
  Open* find(Bytes id) const { return find_in(open_, id); }
  static Condition unknown();

  void roll_back_those_of(const Endpoint& coordinator);
  void clear() { open_.clear(); }

 private:
  Verdict declare(const Endpoint& coordinator, const Value& request);
  std::optional<Verdict> discharge(const Value& request);
  void conclude(const std::string& id, bool is_committed);

  Wire& wire_;
  TextMap<std::unique_ptr<Open>> open_;
  uint64_t last_id_ = 0;
};

}  // namespace waybill::amqp1
