// The management HTTP API. It logs the caller in, checks the route's rights, reads the body, and
// only then calls a handler. The engine's thread only.
#pragma once

#include "api/audit_log.hpp"
#include "api/route.hpp"
#include "api/tails.hpp"
#include "bus/bus.hpp"
#include "definitions/editor.hpp"
#include "net/http.hpp"
#include "trace/tracer.hpp"

namespace waybill::alerting {
class Service;
}

namespace waybill::files {
class Service;
}

namespace waybill::schedules {
class Scheduler;
}

namespace waybill::link {
class Roster;
}

namespace waybill::cluster {
class Member;
}

namespace waybill::membership {
class Administration;
}

namespace waybill::operations {
class ScaleDown;
}

namespace waybill::api {

class Peers;

// What only the program around the engine knows.
struct NodeFacts {
  struct Listener {
    std::string protocol;
    net::Address address;
  };

  struct Usage {
    uint64_t memory = 0;
    uint64_t memory_limit = 0;
    uint64_t descriptors = 0;
    uint64_t descriptor_limit = 0;
  };

  std::string name;
  std::vector<Listener> listeners;
  std::function<std::optional<Time>()> certificate_expiry;
  std::function<Usage()> usage;
  uint64_t disk_size = 0;
  std::function<Result<>()> restart;
};

class Server {
 public:
  Server(const storage::Environment& environment, bus::Bus& bus, trace::Tracer& tracer);
  // For the other engines of a cluster. It only answers the main one, and needs no restore().
  Server(const storage::Environment& environment, bus::Desk& desk, trace::Tracer& tracer);
  // Its connections must have gone.
  ~Server();

  // At start-up: it blocks.
  Result<> restore();

  // On each engine of a cluster. Only the main one has an `administration`. Both outlive this.
  void join(cluster::Member& member, membership::Administration* administration);
  // For a journal that a retiring node hands over `to` another, as operations::ScaleDown does.
  void announce_scale_down(std::string to, std::function<void()> done);

  void handle(const std::shared_ptr<net::HttpCall>& http);
  // For a caller inside the process. With no login it is refused.
  void handle_as(const std::shared_ptr<net::HttpCall>& http, std::optional<engine::Login> login);

  // For handlers.
  engine::Engine& engine() const { return engine_; }
  bus::Bus& bus() const { return *bus_; }
  bus::Desk& desk() const { return desk_; }
  trace::Tracer& tracer() const { return tracer_; }
  definitions::Editor& editor() { return editor_; }
  AuditLog& audit_log() { return audit_log_; }
  Tails& tails() { return tails_; }
  Duration uptime() const { return engine_.context().clock.uptime() - started_; }
  // Null but on a cluster's main engine.
  Peers* peers() const { return peers_.get(); }
  bool is_in_cluster() const { return engine_.context().settings.membership.has_value(); }
  // For its process and its listeners, which a cluster's front does.
  bool speaks_for_node() const {
    return !is_in_cluster() || engine_.context().home() == engine::Home::none;
  }
  Bytes cluster_name() const;
  void rename_cluster(const std::string& name);

  // In a moment, when others have had their turn.
  void later(std::function<void()> action);

  NodeFacts node;
  files::Service* files = nullptr;
  schedules::Scheduler* scheduler = nullptr;
  link::Roster* roster = nullptr;
  alerting::Service* alerting = nullptr;

 private:
  void log_in(const CallRef& call);
  void admit(const CallRef& call, std::optional<engine::Login> login);
  void dispatch(const CallRef& call, engine::Login login);
  void parse_body(const CallRef& call);

  const storage::Environment environment_;
  bus::Desk& desk_;
  bus::Bus* bus_ = nullptr;
  engine::Engine& engine_;
  trace::Tracer& tracer_;
  definitions::Editor editor_;
  AuditLog audit_log_;
  Tails tails_;
  const Duration started_;
  std::string cluster_name_;
  std::vector<std::function<void()>> later_;
  Timer later_timer_;
  cluster::Member* member_ = nullptr;
  std::unique_ptr<Peers> peers_;
  std::shared_ptr<operations::ScaleDown> scale_down_;
};

}  // namespace waybill::api
