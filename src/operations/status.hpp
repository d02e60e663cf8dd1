// What is well and what is not, as codes and figures that each reader puts into its own words.
// docs/http-api.md has the codes. The engine's thread only.
#pragma once

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>

#include "link/roster.hpp"

namespace waybill::operations {

// A warning means that it works, but is about to fail.
enum class State : uint8_t { ok, warning, failed };
inline constexpr std::array<Bytes, 3> state_names{"ok", "warning", "failed"};

inline Bytes name_of(State state) {
  return state_names.at(std::to_underlying(state));
}

struct Problem {
  Bytes code;
  State state;
  json::object facts;
};

using Figure = std::pair<Bytes, uint64_t>;
using Figures = boost::container::flat_map<Bytes, uint64_t, std::less<>,
                                           boost::container::small_vector<Figure, 2>>;

// Of each tile: the worst so many members and groups, and of members `only` those so named.
struct Shown {
  bool has(Bytes tile) const { return !tiles || tiles->contains(tile); }

  size_t most = 0;
  std::optional<Bytes> only;
  std::optional<Bytes> tiles;  // their ids, with commas between. The others are left empty
};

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
  std::map<std::pair<State, Bytes>, uint64_t> problems;  // how many members have each code
  std::vector<Member> members;                           // at least those that are shown
  std::map<std::string, Group, std::less<>> groups;
};

// What one node has measured of itself.
struct Node {
  // A single node is only ever running or stopping, and one of a cluster is never stopping.
  enum class Presence : uint8_t { running, stopping, leaving, silent, stopped, lost };

  std::string name;
  Presence presence = Presence::running;
  bool is_measured = true;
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

// A cluster's.
struct Database {
  struct Journal {
    Bytes state;  // as /api/cluster has it
    std::string trouble;
    bool is_full = false;
  };

  uint64_t size = 0;
  std::string trouble;
  std::vector<Journal> journals;
};

// Its problems and figures, as its tile has them.
Member judge(bus::Bus& bus, const link::Roster& roster, const bus::System& system);

struct Status {
  // The first node is the one that runs `bus`.
  static Status of(bus::Bus& bus, const link::Roster& roster, std::span<const Node> nodes,
                   const std::optional<Database>& database, const Shown& shown);

  // Fails if it was asked for a tile that it does not have.
  Result<> check_shown() const;
  json::object to_json() const;

  Shown shown;
  Time time;
  Tile shops{"shops"};
  Tile central{"central"};
  Tile brokers{"brokers"};
  Tile storage{"storage"};
  Tile parked{"parked"};
};

}  // namespace waybill::operations
