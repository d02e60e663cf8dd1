// A protocol whose sessions outlive their connections, and own queues. Such a queue is known by its
// name. Operators can see, browse and delete it, but no client can name it. The engine's thread
// only.
#pragma once

#include "base/bytes.hpp"

namespace waybill::engine {

class Queue;
class VirtualHost;

inline constexpr Bytes session_queue_prefix = "mqtt-subscription-";
inline constexpr Bytes group_queue_prefix = "mqtt-shared-";

inline bool is_kept_queue(Bytes name) {
  return name.starts_with(session_queue_prefix) || name.starts_with(group_queue_prefix);
}

class Keeper {
 public:
  virtual ~Keeper() = default;

  // It is about to go. This call may change nothing of the engine's but the ledger.
  virtual void queue_removed(const Queue& queue) = 0;
  // Its clients have been sent away, and all else is still there.
  virtual void host_removed(const VirtualHost& host) = 0;
  // Some user's rights have changed.
  virtual void review_access() = 0;
};

}  // namespace waybill::engine
