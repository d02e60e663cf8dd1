// A binding, and what it can lead to: a queue or another exchange. The engine's thread only.
#pragma once

#include <string>

#include "base/containers.hpp"
#include "engine/meter.hpp"
#include "engine/policy.hpp"
#include "message/selector.hpp"

namespace waybill::engine {

class Destination;
class Exchange;
class VirtualHost;

struct Incoming;
struct Routed;

// The arguments by which a topic binding takes less than its key says.
namespace narrowing {
inline constexpr Bytes filter = "x-filter";      // as in key_filter.hpp
inline constexpr Bytes no_local = "x-no-local";  // nothing from the queue's own session
// On any exchange, as is a selector: nothing from the client with this key, or this name.
inline constexpr Bytes not_from = "x-not-from";
}  // namespace narrowing

struct Binding : Link<Incoming>, Link<Routed> {
  Binding(Exchange& from, Destination& to, Bytes routing_key, Table table)
      : source(from), destination(to), key(routing_key), arguments(sorted(table)) {}

  // Whether it outlives the process.
  bool is_stored() const;
  bool is_durable() const;

  Exchange& source;
  Destination& destination;
  const std::string key;
  const std::string arguments;
  // From the arguments, for the topic matcher.
  Bytes filter;
  bool no_local = false;
  // For every matcher.
  Selector selector;
  Field not_from;
};

class Destination {
 public:
  enum class Kind : uint8_t { queue, exchange };

  Destination(const Destination&) = delete;

  Kind kind() const { return kind_; }
  VirtualHost& host() const { return host_; }
  const std::string& name() const { return name_; }
  // It was declared to last, and is no client's own.
  bool is_durable() const { return lasts_; }
  // Whether it outlives the process. In a cluster everything does, since its clients may.
  bool is_stored() const { return stored_; }
  // "queue 'orders' in vhost '/'"
  std::string describe() const;

  // True the first time it is asked with this stamp.
  bool visit(uint64_t stamp) { return std::exchange(visited_, stamp) != stamp; }

  const AppliedPolicies& policies() const { return policies_; }

  List<Binding, Incoming> incoming;
  Meter meter;

 protected:
  Destination(Kind kind, VirtualHost& host, Bytes name, bool lasts);
  ~Destination() = default;

  AppliedPolicies policies_;

 private:
  VirtualHost& host_;
  const std::string name_;
  uint64_t visited_ = 0;
  const Kind kind_;
  const bool lasts_;
  const bool stored_;
};

}  // namespace waybill::engine
