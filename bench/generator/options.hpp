// The generator's command line, and the topology that follows from it. `load --help` explains
// each field.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bench {

// How far one producer's messages had got when the broker died. Each is a count from the first
// message, so those from `delivered` up to `confirmed` must survive, and the others may.
struct Progress {
  uint64_t delivered = 0;
  uint64_t confirmed = 0;
  uint64_t sent = 0;
};

// Producer p feeds queue p % queues, or every queue with fanout.
// Subscription s reads queue s % queues over consumer connection s % consumers.
// Binding k belongs to queue k % queues.
struct Options {
  // Throws if the arguments are wrong. Returns nothing if they only asked for help.
  static std::optional<Options> parse(int argc, char** argv);

  uint64_t subscriptions() const { return std::max(queues, consumers); }
  uint64_t copies() const { return fanout ? queues : 1; }
  std::string queue_name(uint64_t queue) const;
  std::string destination(uint64_t queue) const;

  // What producers of this queue send to, in turn. Each key matches exactly one pattern.
  std::vector<std::string> keys(uint64_t queue) const;
  std::vector<std::string> patterns(uint64_t queue) const;

  std::string protocol = "amqp";
  uint16_t port = 0;
  std::string user = "guest";
  std::string password = "guest";
  bool tls = false;
  int pid = 0;

  std::string mode = "both";
  uint64_t idle = 0;
  uint64_t count = 0;
  uint64_t rate = 0;
  double duration_s = 0;
  double warmup_s = 1;
  double patience_s = 10;
  double linger_s = 0.2;
  bool until_crash = false;
  std::vector<Progress> progress;

  std::string name;
  std::string exchange = "default";
  std::string queue_type;
  uint64_t producers = 1;
  uint64_t consumers = 1;
  uint64_t queues = 1;
  uint64_t bindings = 0;
  bool keep = false;

  uint64_t size = 16;
  uint64_t confirm = 0;
  uint64_t inflight = 10000;
  uint64_t prefetch = 1000;
  uint64_t ack_every = 0;  // 0: the broker expects no acks
  bool persistent = false;
  bool reject = false;
  bool message_id = false;
  bool uuid = false;
  std::string uuid_header;
  std::string stamp = "timed";

  // Derived from the above.
  bool fanout = false;
  bool topic = false;
  bool publishes = false;
  bool consumes = false;
  bool recovers = false;
};

}  // namespace bench
