// Goes through both streams for the placings that pass a sieve, newest first, a step at a time.
// Worker::trace only.
#pragma once

#include "trace/endings.hpp"
#include "trace/sieve.hpp"
#include "trace/traits.hpp"

namespace waybill::trace {

class Scan {
 public:
  struct Hit {
    uint64_t placed;
    uint64_t origin;
    size_t copies;
  };

  // Only ids below `below` are of interest. Unless it wants `every` placing, it may leave out a
  // move that follows one which passes.
  Scan(ByStream<Reading>& readings, const Sieve& sieve, uint64_t below, bool every);

  // Reads at most one chunk. Nothing means only that the step found nothing.
  std::optional<Hit> step();
  bool is_done() const { return below() == 0; }
  // Every placing from here on has been given.
  uint64_t below() const {
    return std::min(last_given_, std::max(cursors_.lasting.below(), cursors_.transient.below()));
  }

 private:
  struct Run {
    Span ids;
    uint64_t origin;  // of the first
    size_t copies;
  };

  // Of the chunk that is being read, in which its ending may still follow.
  struct Copies {
    Run run;
    uint64_t queue_id;
  };

  struct Cursor {
    uint64_t below() const { return runs.empty() ? unread_below : runs.back().ids.last + 1; }

    uint32_t segment = UINT32_MAX;
    uint64_t segment_from = UINT64_MAX;  // its lowest placing
    std::vector<uint32_t> chunks;        // still to be read
    std::vector<uint32_t> setbacks;      // chunks to be read before those
    std::vector<Run> runs;               // still to be given, in order
    uint64_t unread_below = 0;
    std::optional<uint64_t> kept_from;  // a move from a lower id may be the first that is kept
  };

  void enter_next_segment(Cursor& cursor, Reading& reading);
  void read_next_chunk(Cursor& cursor, Reading& reading);
  // Adds those of `ids` that may have a copy in the state that is asked for.
  void add_runs(Cursor& cursor, const Entry& entry, const Span& ids, const Reading& reading);
  void add_unended(Cursor& cursor);

  ByStream<Reading>& readings_;
  const Sieve& sieve_;
  const uint64_t below_;
  const bool every_;
  std::optional<Reach> of_source_;
  std::optional<Reach> of_final_state_;
  std::optional<Endings> endings_;  // for a state that is not final
  std::vector<Copies> maybe_ended_;
  ByStream<Cursor> cursors_;
  uint64_t last_given_ = UINT64_MAX;
};

}  // namespace waybill::trace
