// An auto-delete queue is spared when its consumers go with a link or a node, since they may be
// back in a moment. This removes those that are not durable, once nobody has come. The ledger says
// which have had a consumer. The engine's thread only.
#pragma once

#include "engine/context.hpp"

namespace waybill::cluster {

class Sweeper {
 public:
  explicit Sweeper(engine::Context& context) : context_(context) {}

  // Now and then.
  void look();

 private:
  engine::Context& context_;
  std::map<uint64_t, Duration> deserted_since_;  // by queue
};

}  // namespace waybill::cluster
