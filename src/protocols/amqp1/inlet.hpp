// A link on which the client sends: to one destination, to each message's own, or to the
// coordinator of transactions. The engine's thread only.
#pragma once

#include "protocols/amqp1/reading.hpp"
#include "protocols/amqp1/transactions.hpp"
#include "protocols/jms/sender.hpp"

namespace waybill::amqp1 {

class Inlet;

// A whole message.
struct Arrival {
  Inlet* inlet;
  pn_delivery_t* delivery;
  Bytes payload;
  std::optional<std::string> transaction;
  bool is_settled = false;
  bool has_other_format = false;
};

class Inlet final : public Endpoint {
 public:
  // Its credit and its unsettled messages together.
  static constexpr int window = 4096;

  Inlet(Wire& wire, Transactions& transactions)
      : Endpoint(wire), transactions_(transactions), sender_(wire) {}
  ~Inlet() override { drop_parts(); }

  Result<> prepare(const Attach& attach) override;
  Result<> finish(bool closes) override;

  // Feeds the frame to the driver. The payload lasts until drop_parts(), or as long as the frame.
  Result<std::optional<Arrival>> take(const Frame& transfer);
  void drop_parts();
  // Nothing while it has to wait.
  std::optional<Verdict> carry_out(const Arrival& arrival);
  void settle(pn_delivery_t* delivery, const Verdict& verdict);
  // Of a message that the client has settled, and so can hear of only in this way.
  using Endpoint::refuse;
  bool has_unsettled() const { return unsettled_ > 0; }

 private:
  void add_terms(Terms& terms) const override;
  void start_flow() override;
  void add_part(Bytes part);
  std::optional<Verdict> send(const Sections& sections, Transactions::Open* transaction);
  Result<> aim(const Sections& sections, const Reading& reading);

  Transactions& transactions_;
  jms::Sender sender_;
  jms::Destination to_;
  enum class Aim : uint8_t { fixed, by_address, by_subject, coordinator } aim_ = Aim::fixed;
  std::string last_address_;  // that `to_` is for
  DestinationType last_type_{};
  std::optional<Arrival> unfinished_;
  Buffer parts_;
  int unsettled_ = 0;
};

}  // namespace waybill::amqp1
