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

namespace waybill::files {
class Service;
}

namespace waybill::link {
class Roster;
}

namespace waybill::api {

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
};

class Server {
 public:
  Server(const storage::Environment& environment, bus::Bus& bus, trace::Tracer& tracer);
  // Its connections must have gone.
  ~Server();

  // At start-up: it blocks.
  Result<> restore();

  void handle(const std::shared_ptr<net::HttpCall>& http);

  // For handlers.
  engine::Engine& engine() const { return engine_; }
  bus::Bus& bus() const { return bus_; }
  bus::Desk& desk() const { return bus_.desk(); }
  trace::Tracer& tracer() const { return tracer_; }
  definitions::Editor& editor() { return editor_; }
  AuditLog& audit_log() { return audit_log_; }
  Tails& tails() { return tails_; }
  Duration uptime() const { return engine_.context().clock.uptime() - started_; }
  const std::string& cluster_name() const {
    return cluster_name_.empty() ? node.name : cluster_name_;
  }
  void rename_cluster(const std::string& name);

  // In a moment, when others have had their turn.
  void later(std::function<void()> action);

  NodeFacts node;
  files::Service* files = nullptr;
  link::Roster* roster = nullptr;

 private:
  void log_in(const CallRef& call);
  void admit(const CallRef& call, std::optional<engine::Login> login);
  void dispatch(const CallRef& call, engine::Login login);
  void parse_body(const CallRef& call);

  const storage::Environment environment_;
  bus::Bus& bus_;
  engine::Engine& engine_;
  trace::Tracer& tracer_;
  definitions::Editor editor_;
  AuditLog audit_log_;
  Tails tails_;
  const Duration started_;
  std::string cluster_name_;
  std::vector<std::function<void()>> later_;
  Timer later_timer_;
};

}  // namespace waybill::api
