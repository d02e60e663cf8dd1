// The commands under `waybill cluster` that call a running node. One thread.
#pragma once

#include "remote/commands.hpp"

namespace waybill::remote {

struct ClusterOrder {
  std::string node;
  std::string timeout = "10m";
  bool no_wait = false;
};

Result<> cluster_status(const Options& options);
// Both wait until every journal runs where it is meant to.
Result<> rebalance_cluster(const Options& options, const ClusterOrder& order);
Result<> retire_node(const Options& options, const ClusterOrder& order);

}  // namespace waybill::remote
