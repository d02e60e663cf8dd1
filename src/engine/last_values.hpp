// Keeps only the newest waiting message for each value of one header. It follows the queue with a
// scan, and the queue gives nothing out until that is at the end. So nothing is stored for it: a
// restart, a requeue and a new policy all take the same way as an arrival. The engine's thread
// only.
#pragma once

#include "engine/queue.hpp"
#include "storage/scan.hpp"

namespace waybill::engine {

class LastValues {
 public:
  LastValues(Queue& queue, std::string header)
      : queue_(queue), header_(std::move(header)), scan_(queue.index(), true) {}

  const std::string& header() const { return header_; }
  // Returns whether it is at the end. If not, the queue runs again when it can go on.
  bool catch_up();

 private:
  using Key = std::pair<uint64_t, uint64_t>;  // a hash

  struct Latest {
    MessageId id;
    uint8_t priority;
    bool is_retry;  // so its id says nothing of its age
  };

  // False if it must wait for the disk.
  bool take_in(const storage::Entry& entry, const Message& message);
  void forget_departed();

  Queue& queue_;
  const std::string header_;
  storage::Scan scan_;
  boost::unordered_flat_map<Key, Latest> latest_;
  size_t size_to_tidy_at_ = 0;
};

}  // namespace waybill::engine
