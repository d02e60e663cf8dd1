// The lines that wait for one receiver, in bounded memory, and the count of those that it never
// got. The log has room of its own, so that a flood of trace lines cannot push it out. Any thread.
#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "base/bytes.hpp"
#include "base/clock.hpp"

namespace waybill::shipping {

enum class Source : uint8_t { log, trace };

inline Bytes name_of(Source source) {
  return source == Source::log ? "log" : "trace";
}

// Since the process started.
struct Tally {
  uint64_t sent = 0;
  uint64_t lost = 0;
  uint64_t waiting = 0;  // with those on their way
  bool is_failing = false;
};

class Spool {
 public:
  static constexpr size_t log_room = mib;
  static constexpr size_t batch_size = 256 * kib;

  struct Batch {
    Source source;
    std::string lines;
  };

  struct Gap {
    std::array<uint64_t, 2> lines{};  // by source
    Time from;
    Time until;
    std::string cause;  // the first
  };

  explicit Spool(size_t trace_room) : lanes_{{{log_room}, {trace_room}}} {}

  // Of whole lines, those that fit. Returns whether the taker had found it empty, and must be
  // woken.
  bool add(Source source, Bytes lines);
  // The log goes first.
  std::optional<Batch> take();

  // What has become of lines that were taken.
  void note_sent(uint64_t lines);
  void note_refused(Source source, uint64_t lines, Bytes cause);
  void set_failing(bool is_failing);

  // What was lost since the last call.
  std::optional<Gap> take_gap();
  // Enough for the report of a gap.
  bool has_room_in_log() const;
  Tally tally() const;

 private:
  struct Lane {
    size_t room;
    size_t used = 0;
    std::deque<std::string> batches;
  };

  void widen_gap(Source source, uint64_t lines, Bytes cause);

  mutable std::mutex mutex_;
  std::array<Lane, 2> lanes_;
  std::optional<Gap> gap_;
  Tally tally_;
  bool is_taker_idle_ = true;
};

}  // namespace waybill::shipping
