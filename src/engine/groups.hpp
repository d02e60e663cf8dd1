// Which consumer has each of a queue's message groups. It is in memory only, since no consumer
// outlives the process. The engine's thread only.
#pragma once

#include "base/ids.hpp"
#include "engine/consumer.hpp"

namespace waybill::engine {

class Groups {
 public:
  // Past this, those that have been idle longest are forgotten.
  static constexpr size_t most = 65536;

  bool empty() const { return groups_.empty(); }
  // If the group is another's, it notes that a consumer has left one of its messages.
  bool is_open_to(const Consumer& consumer, Bytes group, MessageId id);

  // These return whether a message that a consumer has left may now be open to it.
  bool give(const Consumer& consumer, Bytes group);
  bool close(Bytes group, MessageId last);
  bool release(const Consumer& consumer);

 private:
  struct Group {
    const Consumer* owner = nullptr;
    uint64_t used = 0;
    MessageId last_left{};
  };

  boost::unordered_flat_map<uint64_t, Group> groups_;  // by hash
  uint64_t uses_ = 0;
};

}  // namespace waybill::engine
