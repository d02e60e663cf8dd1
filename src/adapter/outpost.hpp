// One system that an adapter serves: its queue for the hub, its link, and what comes down that. The
// engine's thread only.
#pragma once

#include "adapter/dialer.hpp"
#include "adapter/reporter.hpp"
#include "bus/bus.hpp"
#include "link/link.hpp"

namespace waybill::adapter {

class Outpost;

// What else has business with a system's link. It must outlive the connections.
class Aide {
 public:
  virtual ~Aide() = default;

  // The link has started, and has sent no message yet.
  virtual void connected(Outpost& /*outpost*/) {}
  // A `control` frame.
  virtual void heard(Outpost& /*outpost*/, const json::object& /*said*/) {}
  // While it gives an error, no message is taken from the hub or from the system. When that ends,
  // it calls Outpost::review().
  virtual Result<> check_open(const Outpost& /*outpost*/) const { return {}; }
  // Whether it takes this message from the hub for itself, in the journal batch that is open.
  virtual bool claim(Outpost& /*outpost*/, const engine::Publication& /*publication*/) {
    return false;
  }
};

class Outpost final : link::Side {
 public:
  struct Surroundings {
    bus::Bus& bus;
    Reporter& reporter;
    const link::Runs& runs;
    const HubSettings& hub;
    const std::vector<Aide*>& aides;
  };

  // It defines its system and its queues.
  Outpost(const Surroundings& surroundings, const SystemSettings& settings);

  void dial();
  void stop() { dialer_->stop(); }
  // It may be able to take messages again.
  void review();

  bus::Bus& bus() const { return bus_; }
  const SystemSettings& settings() const { return settings_; }
  const std::string& address() const { return settings_.address; }
  engine::Queue& inbound() const { return *inbound_; }
  engine::Queue& outbound() const { return *outbound_; }
  const Dialer& dialer() const { return *dialer_; }
  // Null unless it is connected, and welcome.
  link::Link* link() const { return is_welcome_ ? link_ : nullptr; }

  Result<> check_open() const;
  // The hub parks a message of its own that has failed here, and tells its source. With `goes_on`
  // it only tells the source.
  void hand_back(const Message& message, const engine::Failure& failure, bool goes_on);
  // For a message that an aide has claimed.
  void report_delivered(const Message& message);

 private:
  Result<> hear(link::Link& link, link::Frame type, const json::object& said) override;
  Result<Taken> take(link::Link& link, const link::Parcel& parcel) override;
  bool may_take() override { return check_open().has_value(); }
  TableWriter annotations_for(const Message& message, MessageId id) override;
  bool is_hub() const override { return false; }
  void ended(const std::string& why) override;

  std::unique_ptr<net::Protocol> connect(net::Stream& stream);
  Result<> define(const json::object& welcome);
  bool allow_resend(Bytes keys);
  void tick();

  bus::Bus& bus_;
  engine::Engine& engine_;
  const Surroundings surroundings_;
  const SystemSettings& settings_;
  engine::Queue* inbound_ = nullptr;
  engine::Queue* outbound_ = nullptr;
  std::unique_ptr<Dialer> dialer_;
  link::Link* link_ = nullptr;
  bool is_welcome_ = false;
  std::vector<std::shared_ptr<engine::DuplicateFilter::Lookup>>
      lookups_;  // that a parcel waits for
  Timer timer_;
};

}  // namespace waybill::adapter
