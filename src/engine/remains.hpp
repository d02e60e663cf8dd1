// The messages of a purge, which is done and on disk already. They are read once more in the
// background, for the trace log and the duplicate filter. The engine's thread only.
#pragma once

#include "engine/queue.hpp"

namespace waybill::engine {

class Remains final : storage::QueueIndex::Listener {
 public:
  // Purges the index. The context keeps the remains until all are read, `in_flight` included.
  static void take(Context& context, const Queue& queue, storage::QueueIndex& index, Bytes user,
                   std::span<const storage::Entry> in_flight);
  // Whether the duplicate filter has yet to hear of some message that is gone.
  static bool concern_filter(const Context& context);

  Remains(Context& context, const Queue& queue, storage::QueueIndex& index, Bytes user);

 private:
  void index_ready() override { timer_.start_within(1ms); }
  void sweep();

  Context& context_;
  const std::string host_;
  const std::string name_;
  const std::string user_;
  const TracedQueue queue_;
  const std::shared_ptr<storage::QueueIndex> index_;
  const bool has_filtered_;
  Timer timer_;
};

}  // namespace waybill::engine
