// Where things are in a cluster: see docs/cluster.md. Any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace waybill::engine {

// The number of one of a cluster's journals, each of which one engine runs. Every queue has one.
enum class Home : uint8_t {
  // It also changes the definitions, and has all that exists once: the bus, MQTT's sessions, the
  // duplicate filter. A single node is this one.
  main = 0,
  none = UINT8_MAX,  // a front, which serves a node's clients and has no queue
};
inline constexpr size_t most_homes = 32;

// One life of one engine. No two in a cluster have the same, and a later one has a higher number.
enum class Run : uint64_t {};

// A client's id starts with that of its run, so it is the same all over the cluster.
inline constexpr unsigned client_id_bits = 40;
constexpr Run run_of_client(uint64_t id) {
  return Run{id >> client_id_bits};
}

// What an engine is in its cluster.
struct Membership {
  Home home;
  Run run;
  uint8_t home_count;
  bool allows_local_files = false;  // with --dev, where a cluster may do without S3
};

}  // namespace waybill::engine
