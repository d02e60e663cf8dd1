// The cluster as its operator sees and steers it. No call blocks. The main engine's thread only.
#pragma once

#include "cluster/surroundings.hpp"

namespace waybill::membership {

using engine::Home;
using engine::Run;

enum class NodeState : uint8_t {
  running,
  stopping,  // it is handing its journals over
  retiring,  // likewise, and then it exits and leaves the list
  stopped,
  dead,  // another node found its lease run out
};
// As it is spelled above.
std::string_view name_of(NodeState state);

struct NodeStatus {
  bool is_alive() const { return state < NodeState::stopped; }

  std::string name;
  Run run{};            // of its front
  std::string address;  // of its cluster port
  std::string version;
  NodeState state = NodeState::running;
  Duration age{};         // since it joined
  Duration lease_left{};  // negative once it has run out
};

struct JournalStatus {
  std::string node;         // empty while no living node holds it
  Run run{};                // its latest
  bool is_running = false;  // its holder has recovered it
  std::string wish;         // the node that it is on its way to, if any
  std::string trouble;      // why it last failed, until it runs again
};

struct DatabaseStatus {
  bool is_single = false;  // as the configuration has it
  std::string standbys;    // its synchronous_standby_names
  uint64_t size = 0;       // in bytes, a few seconds ago
  std::string trouble;     // why the latest look at it failed, so that all else here is stale
};

struct Status {
  std::vector<NodeStatus> nodes;        // by name
  std::vector<JournalStatus> journals;  // by number
  DatabaseStatus database;
};

class Administration {
 public:
  // It is called once and later, unless the engine ends first. By then status() has the wishes.
  using Done = std::function<void(Result<>)>;

  virtual ~Administration() = default;

  // As the database had it a fraction of a second ago.
  virtual const Status& status() const = 0;
  virtual const cluster::View& view() = 0;
  virtual const cluster::Holder& self() const = 0;

  // Both only set things going, since the main journal itself may have to move. All is done when
  // every journal is running and has no wish. They fail with Errc::io without the database.

  // Evens the journals out at once, and has those in trouble tried again.
  virtual void rebalance(Done done) = 0;
  // The node hands its journals over, leaves the list and exits. One that is stopped or dead just
  // leaves the list. Errc::not_found, or Errc::precondition_failed for the last that is running.
  virtual void retire(std::string node, Done done) = 0;
};

}  // namespace waybill::membership
