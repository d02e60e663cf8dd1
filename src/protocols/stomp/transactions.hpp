// A connection's open transactions. Each keeps its sends in a transactional session of its own, and
// its settlements, which are for other sessions, in a list. The engine's thread only.
#pragma once

#include "protocols/stomp/sender.hpp"

namespace waybill::stomp {

class Transactions {
 public:
  static constexpr size_t max_count = 64;

  Transactions(Wire& wire, Subscriptions& subscriptions)
      : wire_(wire), subscriptions_(subscriptions) {}

  Result<> begin(const Frame& frame);
  Result<Step> send(Frame& frame, Sender& sender);
  Result<> settle(const Frame& frame, const Settlement& settlement);
  Result<Step> commit(const Frame& frame);
  Result<> abort(const Frame& frame);
  void clear() { open_.clear(); }

 private:
  struct Transaction : Channel {
    using Channel::Channel;

    size_t bytes() {
      return session().uncommitted_bytes() + settlements.size() * sizeof(Settlement);
    }

    std::vector<Settlement> settlements;
  };

  Result<Transaction*> find(const Frame& frame) const;
  Result<> count(size_t added);
  void remove(const Frame& frame, size_t bytes);

  Wire& wire_;
  Subscriptions& subscriptions_;
  TextMap<std::unique_ptr<Transaction>> open_;
  size_t bytes_ = 0;  // of them all
};

}  // namespace waybill::stomp
