// The bus: it takes messages in by its routes, runs a courier for each recipient that it calls
// itself, and tells sources of failures. It follows the definitions as they change. The engine's
// thread only.
#pragma once

#include "bus/alerts.hpp"
#include "bus/desk.hpp"
#include "bus/directory.hpp"
#include "bus/http_envelope.hpp"
#include "bus/recipient.hpp"

namespace waybill::net {
class Loop;
}

namespace waybill::bus {

// The source of the bus's own messages, and the user in their journeys.
inline constexpr Bytes own_address = "bus";
// The data type of a report to a source that its message has failed.
inline constexpr Bytes error_type = "error";

// A message of the bus's own. It needs no route, and passes length limits.
struct Notice {
  Bytes data_type;
  Bytes data_action;
  TableWriter headers;  // the rest of its envelope
  Bytes content_type;
  Bytes body;
  Bytes source = own_address;
  TableWriter annotations;
};

// How deliveries to one recipient are going.
struct Progress {
  uint32_t parallel = 0;  // calls that it is allowed now
  uint32_t in_flight = 0;
  Duration response_time{};  // a moving average
  std::optional<Time> last_delivery;
  // While it cannot be reached.
  std::optional<Time> unreachable_since;
  std::string cause;
  int64_t probes = 0;
  std::optional<Time> next_probe;
};

// An adapter, as its bus sees it.
class Edge {
 public:
  virtual ~Edge() = default;

  // In place of routing: the queue in which the system's messages wait for the hub.
  virtual Result<engine::Queue*> way_out(const System& source) = 0;
  // In place of telling a source.
  virtual void hand_back(const engine::Queue& queue, const Message& message,
                         const engine::Failure& failure, bool goes_on) = 0;
};

// The connectors, as the bus and those who show it see them.
class ConnectorPort {
 public:
  virtual ~ConnectorPort() = default;

  // For the system's `recipient`.
  virtual std::pair<std::unique_ptr<Recipient>, definitions::Pace> make_recipient(
      const System& system) = 0;
  // How each of its connectors is doing.
  virtual json::array describe(const System& system) const = 0;
  virtual json::object describe_publication(const System& system) const = 0;
  // Has them made anew. False if it has none.
  virtual bool restart_sources(Bytes address) = 0;
};

// For the bus's own clients of the engine.
engine::Login own_login();
std::unexpected<Error> not_a_system(const engine::User& user);

class Bus final : public engine::BusPort {
 public:
  Bus(const storage::Environment& environment, net::Loop& loop, Desk& desk, Settings settings);
  ~Bus() override;

  // At start-up, before recovery: it blocks.
  Result<> restore();
  // After recovery.
  void start();
  // Returns whether it has given the engine work.
  bool end_turn();

  engine::Engine& engine() const { return desk_.engine(); }
  Desk& desk() const { return desk_; }
  net::Loop& loop() const { return loop_; }
  Workers& workers() const { return workers_; }
  const Settings& settings() const { return settings_; }
  const HttpEnvelope& http_envelope() const { return http_envelope_; }
  Alerts& alerts() { return alerts_; }

  // It is up to date. Keep nothing from it past the call at hand.
  const Directory& directory() { return *current_directory(); }
  // For what outlasts the call: all but its queues stay valid.
  const std::shared_ptr<const Directory>& current_directory();
  // Null if no system names the user.
  const System* system_of(const engine::User& user);

  // Of a system's queue or a route's. Nothing unless the bus itself delivers from it.
  std::optional<Progress> progress_of(Bytes queue) const;

  // Has the sources and the recipient that this process runs for a system made anew.
  Result<> restart_connectors(Bytes address);

  // It is stored once, in the journal batch that is open.
  void notify(const Systems& recipients, const Notice& notice);
  // Completes what a recipient or a step has said from the catalogue.
  engine::Failure judge(engine::Failure failure, std::optional<bool> can_retry_help);
  // That the message has not reached `queue`'s recipient, and whether the bus goes on trying.
  void tell_source(const engine::Queue& queue, const Message& message,
                   const engine::Failure& failure, bool goes_on);
  // A queue that is neither a system's nor a route's. It goes again when it is empty.
  engine::Queue& open_own_queue(Bytes name);

  Edge* edge = nullptr;  // null at a hub
  ConnectorPort* connectors = nullptr;
  std::function<void(Bytes user, Bytes address, Bytes action)> audit;  // empty at an adapter

 private:
  struct Post;

  Result<Sender> take_in(const engine::User& user, engine::Publication& publication,
                         engine::Targets& targets) override;
  void failed(engine::Queue& queue, const Message& message,
              const engine::Failure& failure) override;
  void storm(Bytes sender, bool is_refused) override;
  void command_stored(Bytes user, const engine::Publication& command) override;

  void name_users();
  Post& post_at(engine::Queue& queue, const engine::Queue::Terms& terms);
  void post_couriers();
  void review();

  Desk& desk_;
  net::Loop& loop_;
  Workers& workers_;
  const Settings settings_;
  const HttpEnvelope http_envelope_;
  Alerts alerts_;
  std::shared_ptr<const Directory> directory_;
  uint64_t directory_version_ = 0;
  uint64_t couriers_version_ = 0;
  std::map<std::string, std::unique_ptr<Post>, std::less<>> posts_;  // by queue
  Timer review_timer_;
};

}  // namespace waybill::bus
