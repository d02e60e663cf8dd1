// What a segment has anywhere in it, so that a search passes over one that lacks what it asks for.
// A trait is in the index once, under `whole_segment`: under each of its chunks, one that is common
// would crowd out the keys beside it. Worker::trace only.
#pragma once

#include "trace/reading.hpp"

namespace waybill::trace {

inline constexpr uint32_t whole_segment = UINT32_MAX - 1;

// The values are part of the format.
enum class Trait : uint8_t {
  listed,     // the segment was written with its traits
  countless,  // it has too many to list

  // Of a placing.
  source,  // a user or a system
  data_type,
  parked,
  retried,

  // Of an event that may leave a copy in that state.
  delivered,
  expired,
  dropped,

  passage,  // an arrival whose first id is another engine's
  sequel,   // one that was moved or dead-lettered there, and so names no source
};

// Gathers those of a chunk.
class Traits {
 public:
  void add(const Entry& entry);
  // `all` is the segment's, and stays in order.
  void merge_into(std::vector<uint32_t>& all) const;

 private:
  void add(Trait trait) { plain_ |= 1U << std::to_underlying(trait); }
  void add_if_new(Bytes& last, Trait trait, Bytes text);
  void add_placing(const Entry& entry);
  void add_move(const Entry& entry);
  void add_event_of_a_copy(const Entry& entry);

  unsigned plain_ = 1U << std::to_underlying(Trait::listed);  // those without a text
  Hashes hashes_;
  Bytes user_;
  Bytes system_;
  Bytes data_type_;
};

bool may_have(Reading& reading, uint32_t segment, Trait trait, Bytes text = {});

// The ids that a trait may concern, in whichever segment it lies: the first ids of what a source
// has sent, or the ids under which copies have ended in a state.
class Reach {
 public:
  Reach(ByStream<Reading>& readings, Trait trait, Bytes text = {})
      : readings_(readings), trait_(trait), text_(text) {}

  bool may_include(const Span& ids);

 private:
  struct Known {
    Span ids;
    Stream stream;
    uint32_t segment;
    std::optional<bool> has_trait;  // until the index has been asked
  };

  void list_segments(Stream stream);

  ByStream<Reading>& readings_;
  const Trait trait_;
  const Bytes text_;
  std::vector<Known> segments_;
  // The ids around the last that were asked about, for which the answer is the same.
  Span alike_;
  bool answer_ = false;
};

}  // namespace waybill::trace
