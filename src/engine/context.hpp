// What every part of one engine shares. The engine's thread only.
#pragma once

#include "base/containers.hpp"
#include "engine/bus_port.hpp"
#include "engine/cluster_port.hpp"
#include "engine/duplicate_filter.hpp"
#include "engine/keeper.hpp"
#include "engine/ledger.hpp"
#include "engine/meter.hpp"
#include "engine/retained.hpp"
#include "engine/retry_policy.hpp"
#include "message/envelope.hpp"
#include "storage/store.hpp"
#include "trace/event.hpp"

namespace waybill::engine {

class Client;
class Queue;
class Remains;

struct Settings {
  size_t max_message_size = 16 * mib;
  // A transaction waits in memory for its commit.
  size_t max_transaction_size = 256 * mib;
  // Publishers are held while a queue with consumers has more messages than this and keeps
  // growing. Zero: never, since a backlog costs only disk.
  uint64_t backlog_limit = 0;
  // How long a consumer may hold a message, unless its queue says. Zero: for ever.
  Duration consumer_timeout = 30min;
  DuplicateSettings duplicates;
  std::string envelope_prefix{envelope::prefix};  // in lower case
  bool is_edge = false;  // an adapter's, where the bus hands back what would be parked
  std::optional<Membership> membership;  // in a cluster
};

struct Active;
struct Held;
struct Syncing;

struct Context {
  Context(const storage::Environment& environment, const storage::Limits& limits,
          storage::Salt salt, const Settings& chosen, EventSink& sink);
  ~Context();

  // Lets every queue with work to do take a slice of it.
  void run_queues();
  void resume_screened_clients();

  // Null if there is none. The empty name is that of the bus's default.
  const RetryPolicy* find_retry_policy(Bytes name) const;
  void show_to_bus(const Properties& properties) const {
    if (bus != nullptr && bus->watcher) [[unlikely]] {
      bus->watcher(properties);
    }
  }

  // Changes a durable definition. It is on disk once `definitions_ticket` is synced.
  void define(storage::Catalog::Change change);

  Home home() const { return settings.membership ? settings.membership->home : Home::main; }
  // Its definitions are a copy of the main engine's.
  bool is_follower() const { return home() != Home::main; }
  // Whether queues may hand out and move their messages.
  bool is_flowing() const { return !stopping && (cluster == nullptr || !cluster->is_suspended()); }

  const Settings settings;
  Clock& clock;
  EventSink& events;
  storage::Store store;

  DuplicateFilter duplicates;
  Ledger ledger;
  Retained retained;
  Keeper* keeper = nullptr;
  BusPort* bus = nullptr;
  ClusterPort* cluster = nullptr;
  std::map<uint64_t, Queue*> queues;  // by id; only in a cluster
  RetryPolicies retry_policies;
  std::map<const Remains*, std::unique_ptr<Remains>> remains;
  Meter meter;
  std::map<uint64_t, Client*> clients;  // by id
  uint64_t next_client_id = 1;
  List<Queue, Active> active_queues;
  List<Client, Held> held_clients;
  List<Client, Syncing> syncing_clients;
  std::vector<uint64_t> screened_clients;  // they wait for `duplicates` or `retained`
  std::string stamped_properties;          // of the delivery at hand
  storage::Ticket definitions_ticket{};
  Duration clock_error{};  // how far an adapter's clock is ahead of its hub's
  uint64_t next_queue_id = 1;
  // Changes whenever the same publish might be routed differently.
  uint64_t topology_version = 1;
  uint64_t routing_stamp = 0;
  size_t enqueued_since_run = 0;
  bool access_changed = false;
  bool has_deduplicating_queues = false;  // or has had
  // An administrator's change is being applied, which names all that it removes.
  bool editing = false;
  bool stopping = false;
};

}  // namespace waybill::engine
