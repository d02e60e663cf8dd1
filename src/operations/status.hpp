// What is well and what is not, as codes and figures that each reader puts into its own words.
// docs/http-api.md has the codes. The engine's thread only.
#pragma once

#include "link/roster.hpp"

namespace waybill::operations {

// A warning means that it works, but is about to fail.
enum class State : uint8_t { ok, warning, failed };

struct Problem {
  Bytes code;
  State state;
  json::object facts;
};

using Figures = std::map<Bytes, uint64_t>;

// A system, a node or a queue.
struct Member {
  State state() const { return problems.empty() ? State::ok : problems.front().state; }

  std::string name;
  Figures figures;
  std::vector<Problem> problems;  // the gravest first
  json::object facts;
};

// Of some members.
struct Tally {
  void add(State its, const Figures& more);

  State state = State::ok;
  std::array<uint64_t, 3> counts{};  // by state
  Figures figures;
};

struct Group {
  std::string description;
  Tally tally;
};

struct Tile {
  void add(Member member);

  Bytes id;
  Tally tally;
  std::vector<Member> members;
  std::map<std::string, Group> groups;
};

// What one node has measured of itself.
struct Node {
  std::string name;
  bool is_stopping = false;
  Duration uptime{};
  uint64_t connections = 0;
  uint64_t memory = 0;
  uint64_t memory_limit = 0;
  uint64_t descriptors = 0;
  uint64_t descriptor_limit = 0;
  std::optional<Time> certificate_expiry;

  bool is_disk_full = false;
  uint64_t disk_free = 0;
  uint64_t disk_size = 0;
  uint64_t disk_reserve = 0;
  uint64_t trace_bytes = 0;
  std::optional<std::string> trace_error;
  std::optional<std::string> trace_settings_error;
};

struct Status {
  // The first node is the one that runs `bus`.
  static Status of(bus::Bus& bus, const link::Roster& roster, std::span<const Node> nodes);

  // With the worst so many members and groups of each tile; of members, `only` so named.
  json::object to_json(size_t most, std::optional<Bytes> only) const;

  Time time;
  Tile shops{"shops"};
  Tile central{"central"};
  Tile brokers{"brokers"};
  Tile storage{"storage"};
  Tile parked{"parked"};
};

}  // namespace waybill::operations
