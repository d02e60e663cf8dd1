// One journey as it is put together from its events: those of one stream in order, and then the
// other's. One thread at a time.
#pragma once

#include "trace/chunk.hpp"

namespace waybill::trace {

class Trail {
 public:
  // A copy in a queue. It lasts through retries, parking and replays.
  struct Stay {
    // An event of the whole queue or broker that ended it, unless one of its own follows.
    struct Sweep {
      EventKind kind;
      Time time;
      std::string user;
      Bytes cause;
    };

    bool is_over() const { return state >= State::delivered; }

    const QueueName* queue;
    Stream stream;
    uint64_t first_id = 0;
    uint64_t id = 0;
    Part part = Part::waiting;
    State state = State::waiting;
    uint32_t attempts = 0;
    Time since;
    Time due;
    std::optional<Time> restarted;  // since its last event
    std::string cause;
    std::vector<const QueueName*> passed_to;
    std::unique_ptr<Sweep> sweep;
  };

  using Queues = std::span<const QueueName* const>;

  // It keeps so many steps at each end, which may be none.
  Trail(uint64_t origin, size_t most_steps);

  // Both add the new copies' stays to `placed`. A move's `from` is the stay that it leaves, if that
  // is known.
  void arrive(Stream stream, const Entry& entry, Queues targets, std::vector<size_t>& placed);
  void move(Stream stream, const Entry& entry, const QueueName* queue, std::optional<size_t> from,
            Queues targets, std::vector<size_t>& placed);
  void apply(size_t stay, const Entry& entry);
  void refuse(Stream stream, const Entry& entry, const QueueName& queue, uint64_t id);
  void count_duplicates(const Entry& entry);
  // A purge, a queue's deletion, a start or a gap.
  void sweep(size_t stay, const Entry& entry);
  // Its queue was deleted just before a crash.
  void lose_queue(size_t stay);

  uint64_t origin() const { return std::to_underlying(journey_.sequence); }
  const std::vector<Stay>& stays() const { return stays_; }

  // Once, after all events. Nothing if the viewer may see none of it.
  std::optional<Journey> finish(const std::optional<Viewer>& viewer);

 private:
  struct Noted {
    std::pair<Time, uint64_t> order;  // which never goes back within a stream
    Step step;
  };

  void describe(const Entry& entry, uint64_t placed);
  size_t find_room(Stream stream, const QueueName* queue);
  void place(size_t stay, const Entry& entry, uint64_t id);
  void note_move(Stream stream, const Entry& entry, const QueueName* queue);
  // Null if steps are not wanted.
  Step* note(Stream stream, Bytes text, Time time, const QueueName* queue);
  Step step_of(Bytes text, Time time, const QueueName* queue) const;
  void gather_steps();

  const size_t most_steps_;
  Journey journey_;
  uint64_t described_by_ = UINT64_MAX;  // the earliest placing
  std::vector<Stay> stays_;
  ByStream<std::vector<Noted>> steps_;
  ByStream<uint64_t> last_placed_;
  uint64_t duplicates_ = 0;
  Time first_duplicate_ = Time::max();
};

}  // namespace waybill::trace
