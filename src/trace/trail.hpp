// One journey as it is put together from its events: those of one stream in order, and then the
// other's. One thread at a time.
#pragma once

#include <map>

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
    std::string name;            // its id, if it is a part of a split
    bool is_sought = false;      // it is the part that was asked for
    bool is_quiet = false;       // one part among many, whose routine steps are only counted
    bool is_at_adapter = false;  // whatever the queue still does with it
    bool is_elsewhere = false;   // the queue is another journal's, whose store goes on from here
    uint32_t open_step = 0;      // the number of a step that its next event may be counted in
    Part part = Part::waiting;
    State state = State::waiting;
    uint32_t attempts = 0;
    Time since;
    Time due;
    std::optional<Time> first_left;
    Time last_handled;              // by the hub: no step at its adapter is listed before that
    std::optional<Time> restarted;  // since its last event
    std::string cause;
    std::vector<const QueueName*> passed_to;
    std::unique_ptr<Sweep> sweep;
  };

  using Queues = std::span<const QueueName* const>;

  struct Terms {
    size_t most_steps = 0;  // at each end, which may be none
    size_t most_parts = 0;
    Bytes sought;  // a part with this id is always followed, and shown by itself
  };

  Trail(uint64_t origin, const Terms& terms);

  // Adds those that it lacks.
  static void add_queues(std::vector<const QueueName*>& to, Queues more);

  // Both add the new copies' stays to `placed`. A move's `from` is the stay that it leaves, if that
  // is known.
  void arrive(Stream stream, const Entry& entry, uint64_t id, Queues targets,
              std::vector<size_t>& placed);
  void move(Stream stream, const Entry& entry, const QueueName* queue, std::optional<size_t> from,
            Queues targets, std::vector<size_t>& placed);
  void apply(size_t stay, const Entry& entry);
  void accept(Stream stream, const Entry& entry);
  void refuse(Stream stream, const Entry& entry, const QueueName& queue, uint64_t id);
  void count_duplicates(const Entry& entry);
  // A purge, a queue's deletion or scaling down, a start or a gap.
  void sweep(size_t stay, const Entry& entry);
  // Its queue was deleted just before a crash.
  void lose_queue(size_t stay);

  const std::vector<Stay>& stays() const { return stays_; }

  // Once, after all events. Nothing if none of them has placed it.
  std::optional<Journey> finish();

 private:
  struct Noted {
    std::pair<Time, uint64_t> order;  // which never goes back within a stream
    Step step;
    uint32_t number = 0;
  };

  void describe(const Entry& entry, uint64_t placed);
  void note_arrival(Stream stream, const Entry& entry);
  size_t find_room(Stream stream, const QueueName* queue);
  void place(size_t stay, const Entry& entry, uint64_t id);
  void transform(Stream stream, const Entry& entry, std::optional<size_t> from, Queues targets,
                 std::vector<size_t>& placed);
  // Returns the step, if it is a new one that is shown.
  Step* postpone(Stay& stay, const Entry& entry, Time time, uint64_t tries);
  void relay(Stay& stay, const Entry& entry);
  void store_at_adapter(Stay& stay, const Entry& entry, Time time);
  // For the step that was just noted, if it was.
  void put_at_adapter(Step* step, const Stay& stay, Hop hop);
  void note_event(const Stay& copy, const Entry& entry);
  void note_move(Stream stream, const Entry& entry, const QueueName* queue, const Stay* from);
  Step* note_of(const Stay& stay, Bytes text, Time time);
  // Null if it has none, or that has been left out.
  Step* open_step_of(const Stay& stay);
  Noted* open_note_of(const Stay& stay);
  // Null if steps are not wanted.
  Step* note(Stream stream, Bytes text, Time time, const QueueName* queue);
  Step step_of(Bytes text, Time time, const QueueName* queue) const;
  void gather_steps();

  const Terms terms_;
  Journey journey_;
  uint64_t described_by_ = UINT64_MAX;  // the earliest placing
  std::vector<Stay> stays_;
  std::multimap<std::pair<const QueueName*, Stream>, size_t> vacated_;  // stays, for find_room
  bool is_transformed_ = false;
  size_t parts_ = 0;  // the stays that they were first placed in
  ByStream<std::vector<Noted>> steps_;
  uint32_t noted_ = 0;
  ByStream<uint64_t> last_placed_;
  uint64_t duplicates_ = 0;
  Time first_duplicate_ = Time::max();
};

}  // namespace waybill::trace
