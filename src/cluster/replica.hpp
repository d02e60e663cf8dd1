// On any engine but the main one: keeps its definitions the same as that has them. The one change
// that starts here is the end of a queue. The engine's thread only.
#pragma once

#include "cluster/peer.hpp"
#include "engine/engine.hpp"

namespace waybill::cluster {

class Replica {
 public:
  Replica(engine::Engine& engine, Peer& main) : engine_(engine), main_(main) {}

  bool has_definitions() const { return has_definitions_; }

  void queue_ended(uint64_t id, Bytes user);
  // That every engine has the definitions as they are here.
  engine::Promise promise();

  void linked();
  void take(Type type, Reader& fields);
  // Only while this engine is sure of its lease.
  void tell_main();

 private:
  struct Ending {
    std::string user;
    uint64_t barrier;  // the first that follows it
    bool is_told = false;
  };

  void catch_up(const std::vector<engine::Document>& all);
  void apply(const engine::Document& document);
  void remove_orphans();

  engine::Engine& engine_;
  Peer& main_;
  std::map<uint64_t, Ending> endings_;  // by queue, until the main engine has it too
  std::vector<uint64_t> added_queues_;
  const std::shared_ptr<uint64_t> passed_ = std::make_shared<uint64_t>();
  uint64_t wanted_ = 0;
  uint64_t asked_ = 0;
  bool has_changed_ = false;  // since the barrier `wanted_` was first asked for
  bool has_definitions_ = false;
  bool has_news_ = false;
};

}  // namespace waybill::cluster
