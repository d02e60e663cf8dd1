// Works out the journeys of a batch of messages: it reads, in order, each chunk that speaks of one
// of their ids or queues, and follows them as they take new ids. Worker::trace only.
#pragma once

#include <set>

#include <boost/container_hash/hash.hpp>

#include "trace/sieve.hpp"
#include "trace/trail.hpp"

namespace waybill::trace {

class Replay {
 public:
  struct Followed {
    Trail trail;
    uint64_t first_passing = UINT64_MAX;  // the first of its placings that passes the sieve
  };

  Replay(ByStream<Reading>& readings, const Sieve& sieve, const Trail::Terms& terms, Effort& effort)
      : readings_(readings), sieve_(sieve), terms_(terms), effort_(effort) {}

  // Before the first step. It is no fault to name one twice.
  void follow(uint64_t origin);
  // Reads at most one chunk. Returns false when there are no more.
  bool step();

  Followed& of(uint64_t origin) { return followed_[origins_.at(origin)]; }
  std::vector<Followed>& all() { return followed_; }

 private:
  struct Whereabouts {
    size_t followed;
    size_t stay;
    bool passes_with_a_setback = false;
  };

  using Copy = std::pair<uint64_t, uint64_t>;  // the ids of a message and a queue

  struct ByIdAndName {
    bool operator()(const QueueName& one, const QueueName& other) const {
      return std::tie(one.id, one.name, one.host, one.stored) <
             std::tie(other.id, other.name, other.host, other.stored);
    }
  };

  Reading& reading() { return readings_[stream_]; }
  bool enter_next_segment();
  void renew_hashes();
  void want(uint32_t hash);
  void look_up(const Hashes& hashes, uint32_t from);

  void apply(const Entry& entry);
  void apply_to_run(const Entry& entry);
  // An arrival's is that of its journey.
  void apply_to_id(const Entry& entry, uint64_t id);
  void apply_to_copy(const Entry& entry, Copy copy);
  void apply_move(const Entry& entry);
  void apply_sweep(const Entry& entry);
  void note_placed(const Entry& entry, size_t followed, uint64_t id);
  // The same queue always gives the same pointer. Null if its name was lost to damage.
  const QueueName* queue_of(uint32_t label);
  Trail::Queues targets_of(const Entry& entry);

  ByStream<Reading>& readings_;
  const Sieve& sieve_;
  const Trail::Terms terms_;
  Effort& effort_;

  std::vector<Followed> followed_;
  boost::unordered_flat_map<uint64_t, size_t> origins_;
  boost::unordered_flat_map<Copy, Whereabouts> copies_;     // that may yet be heard of
  std::pair<uint64_t, size_t> last_placed_{UINT64_MAX, 0};  // which a queue may yet refuse
  std::set<QueueName, ByIdAndName> queues_;

  // What the index is asked for.
  Span ids_;
  Hashes hashes_;
  Hashes added_;  // by the chunk in hand
  bool hashes_are_stale_ = true;

  Stream stream_ = Stream::lasting;
  uint32_t segment_ = 0;
  std::set<uint32_t> chunks_;  // of that segment, still to be read
  boost::unordered_flat_map<uint32_t, const QueueName*> labels_;
  std::vector<const QueueName*> targets_;
  std::vector<size_t> placed_;
};

}  // namespace waybill::trace
