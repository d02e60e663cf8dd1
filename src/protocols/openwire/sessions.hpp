// All that a client has opened on its connection: producers, consumers, transactions and temporary
// destinations. A JMS session is only a number in the ids of these. The engine's thread only.
#pragma once

#include "protocols/openwire/consumer.hpp"
#include "protocols/openwire/producer.hpp"

namespace waybill::openwire {

// Of a local transaction.
bool is_commit(const Value& command);

class Sessions {
 public:
  static constexpr size_t most_producers = 16'384;

  Sessions(Consumer::Outlet outlet, Mapper& mapper);
  Sessions(const Sessions&) = delete;
  ~Sessions();

  // Any command but those about the connection itself.
  Result<Step> carry_out(const Value& command);
  // Those of one session, or of all. See Consumer::remove().
  void remove_consumers(int64_t last_consumed, std::optional<int64_t> session = std::nullopt);

 private:
  Result<Step> carry_out_rarely(const Value& command);
  Result<Step> send(const Value& message);
  Result<Step> send_with(Producer& producer, const Value& message);
  Result<> acknowledge(const Value& ack);
  Result<> add_producer(const Value& info);
  Result<> add_consumer(const Value& info);
  void remove(const Value& id, int64_t last_consumed);
  Result<> change_destination(const Value& info);
  Result<Step> change_transaction(const Value& info);
  // Null for a command that is in none.
  Result<Transaction*> transaction_of(const Value& command);
  Consumer* consumer_of(const Value& command) const {
    return find_in(consumers_, number_of(command[Name::consumer]));
  }

  Consumer::Outlet outlet_;
  Wire& wire_;
  Mapper& mapper_;
  Inflater inflater_;
  std::map<Number, std::unique_ptr<Producer>> producers_;
  Producer closed_producer_;  // for what a client sends again after a failover
  std::map<Number, std::shared_ptr<Consumer>> consumers_;
  std::shared_ptr<Consumer> opening_;  // while another node is asked
  std::map<Number, Advisories::Watcher> watchers_;
  std::map<int64_t, std::unique_ptr<Transaction>> transactions_;
  std::unique_ptr<Transaction> spare_transaction_;
};

}  // namespace waybill::openwire
