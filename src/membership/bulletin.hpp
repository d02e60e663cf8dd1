// All that one look at the database says of the cluster. Any thread, since it never changes.
#pragma once

#include "membership/administration.hpp"

namespace waybill::membership {

struct Holding {
  Run holder{};           // the life of a node, which may be over
  std::string failed_on;  // the node, while the journal is in trouble
  Duration rest_left{};   // until it is tried again; long past if it has never failed
};

struct Bulletin {
  const NodeStatus* find_node(std::string_view name) const {
    const auto found = std::ranges::find(status.nodes, name, &NodeStatus::name);
    return found != status.nodes.end() ? &*found : nullptr;
  }
  // Null once that life is over.
  const NodeStatus* find_life(Run run) const {
    const auto found = std::ranges::find(status.nodes, run, &NodeStatus::run);
    return found != status.nodes.end() && found->is_alive() ? &*found : nullptr;
  }

  Status status;
  std::vector<Holding> holdings;  // one for each journal
  cluster::View view;
};

}  // namespace waybill::membership
