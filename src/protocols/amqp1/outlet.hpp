// A link on which the client receives. The engine's thread only.
#pragma once

#include <list>

#include "protocols/amqp1/composition.hpp"
#include "protocols/amqp1/transactions.hpp"

namespace waybill::amqp1 {

// How many more transfer frames the client takes in a session.
struct Window {
  void update(const Flow& flow) {
    const uint32_t on_their_way = sent - flow.next_incoming_id;
    room = flow.incoming_window - std::min(flow.incoming_window, on_their_way);
  }

  uint32_t sent = 0;
  uint32_t room = 0;
};

// Make it with std::make_shared. A transaction may keep it after finish(), but not its session.
class Outlet final : public Endpoint, public jms::Receiver {
 public:
  Outlet(Wire& wire, Window& window) : Endpoint(wire), Receiver(wire), window_(window) {}

  Result<> prepare(const Attach& attach) override;
  Result<> finish(bool closes) override;

  // Before the driver is fed the frame.
  Result<> take_flow(const Flow& flow);
  // After it: sends what had to wait for credit or for its session's window.
  void catch_up();
  bool is_amid_message() const { return sending_ != nullptr; }

  // What the client has said of a delivery.
  struct Disposition {
    std::optional<engine::Outcome> outcome;
    Descriptor state;  // of that outcome
    bool is_settled;
    Transactions::Open* transaction;
  };
  Result<> dispose(pn_delivery_t* delivery, const Disposition& disposition);
  // Its transaction has ended.
  void conclude(pn_delivery_t* delivery, Descriptor state);

 private:
  struct Unsent {
    uint64_t tag;
    std::string payload;
    size_t offset = 0;
  };

  void add_terms(Terms& terms) const override;
  void take(const engine::Delivery& delivery, const jms::Destination& through) override;
  void drained() override;
  void lost(const Error& why) override;

  Result<> read_source(const Attach& attach, jms::Subscription& subscription);
  Result<> recall(const Attach& attach, jms::Subscription& subscription);
  bool send(uint64_t tag, Pieces& rest);

  Window& window_;
  std::string recalled_topic_;  // of a subscription that the client named with no source
  Bytes filters_;               // until the answer
  std::string durable_name_;
  bool is_global_ = false;
  bool is_for_jms_ = false;
  bool is_presettled_ = false;
  bool is_finished_ = false;
  engine::Outcome default_outcome_ = engine::Outcome::release;
  uint64_t max_message_size_ = 0;

  uint32_t delivery_count_ = 0;
  uint32_t credit_ = 0;
  bool is_dry_ = false;               // the client drains, and is told once all has been sent
  pn_delivery_t* sending_ = nullptr;  // it has more frames to come
  std::list<Unsent> unsent_;
  boost::unordered_flat_set<pn_delivery_t*> in_transactions_;
};

}  // namespace waybill::amqp1
