// One of the engines of a cluster's node, with its storage and services, on a thread of its own.
// The node's thread only.
#pragma once

#include "cli/services.hpp"
#include "membership/tenant.hpp"

namespace waybill::cli {

// What the engines of a node share. It outlives them, and any thread may use it.
struct Premises {
  // All in it may be deleted while the node is stopped.
  std::filesystem::path scratch() const { return folder->path() / "scratch"; }

  const Configuration& configuration;
  const Listeners& listeners;
  std::shared_ptr<const storage::DataFolder> folder;
  bool dev = false;
  // If there is one, the main engine does this once it has recovered, and the node then stops.
  std::function<Result<>(Node&, api::Server&)> errand;
  std::atomic<bool> has_hung_thread = false;
};

class EngineThread : public membership::Tenant {
 public:
  static std::shared_ptr<EngineThread> start(Premises& premises, const membership::Tenancy& tenancy,
                                             std::shared_ptr<const membership::Bulletin> bulletin);

  // For all the engines, since they share the file.
  virtual void reopen_trace_log() = 0;
};

}  // namespace waybill::cli
