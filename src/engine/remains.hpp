// The messages of a purge, which is done and on disk already. They are read once more in the
// background, for the trace log and the duplicate filter. The engine's thread only.
#pragma once

#include "engine/context.hpp"

namespace waybill::engine {

class Remains final : storage::QueueIndex::Listener {
 public:
  // Purges the index. The context keeps the remains until all are read.
  static void take(Context& context, const TracedQueue& queue, storage::QueueIndex& index,
                   Bytes user);

  Remains(Context& context, const TracedQueue& queue, storage::QueueIndex& index, Bytes user);

 private:
  void index_ready() override { timer_.start_within(1ms); }
  void sweep();

  Context& context_;
  const std::string host_;
  const std::string name_;
  const std::string user_;
  const TracedQueue queue_;
  const std::shared_ptr<storage::QueueIndex> index_;
  Timer timer_;
};

}  // namespace waybill::engine
