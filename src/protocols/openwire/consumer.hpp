// One consumer or browser: its prefetch, its pulls, and the kinds of acknowledgement. The engine's
// thread only.
#pragma once

#include "protocols/jms/transaction.hpp"
#include "protocols/openwire/advisories.hpp"
#include "protocols/openwire/dispatched.hpp"

namespace waybill::openwire {

class Consumer;

// The engine's transaction, and the consumers' own notes of what it would settle.
class Transaction : public jms::Transaction {
 public:
  using jms::Transaction::Transaction;

  // After its commit or its rollback.
  void conclude(bool is_committed);

 private:
  friend class Consumer;

  std::vector<std::pair<std::shared_ptr<Consumer>, int64_t>> promised_;
};

class Consumer final : public jms::Receiver {
 public:
  // What a connection's consumers share.
  struct Outlet {
    Wire& wire;
    Mapper& mapper;
    Advisories& advisories;
    // It starts at the time of day, so that a client's number from an earlier connection is lower.
    int64_t sequence = 0;
    bool is_reconnected = false;
  };

  Consumer(Outlet& outlet, const Value& id);

  Result<> open(const Value& info);
  // `last_consumed` is a sequence number, or the client's word for none or for not knowing.
  void remove(int64_t last_consumed);

  void set_prefetch(int64_t count);
  Result<> pull(int64_t timeout_ms);
  Result<> acknowledge(const Value& ack, Transaction* transaction);

 private:
  using Entry = Dispatched::Entry;
  friend class Transaction;

  void take(const engine::Delivery& delivery, const Destination& through) override;
  void drained() override;
  void lost(const Error& why) override;

  void note_origin(const Message& message, const Destination& through);
  bool starts_group(const jms::Content& content);
  Result<> settle_range(Entry& first, Entry& last, const Value& ack, Transaction* transaction);
  Result<> settle_one(Entry& entry, jms::Outcome outcome, Transaction* transaction);
  void end_pull();
  void return_expired();
  void update_window();

  Outlet& outlet_;
  const KeptObject id_;
  Dispatched dispatched_;
  uint32_t prefetch_ = 0;
  bool is_browser_ = false;
  bool is_pulling_ = false;
  bool is_credit_limited_ = false;
  Timer pull_timer_;
  std::vector<int64_t> expired_;  // by the client's clock
  Timer expiry_timer_;
  boost::unordered_flat_set<size_t> groups_;

  // Of the last delivery, since the next is mostly alike.
  Destination through_;
  std::string exchange_;
  std::string routing_key_;
  Address destination_;
  Address sent_to_;  // if that is another
};

}  // namespace waybill::openwire
