#include "shipping/spool.hpp"

#include <utility>

namespace waybill::shipping {
namespace {

uint64_t lines_in(Bytes lines) {
  uint64_t count = 0;
  for (size_t end = lines.find('\n'); end != Bytes::npos; end = lines.find('\n', end + 1)) {
    ++count;
  }
  return count;
}

Bytes whole_lines_within(Bytes lines, size_t size) {
  return lines.substr(0, lines.substr(0, size).rfind('\n') + 1);
}

}  // namespace

bool Spool::add(Source source, Bytes lines) {
  const std::lock_guard lock(mutex_);
  Lane& lane = lanes_.at(std::to_underlying(source));
  Bytes kept = whole_lines_within(lines, lane.room - lane.used);
  if (kept.size() < lines.size()) {
    widen_gap(source, lines_in(lines.substr(kept.size())), "the buffer was full");
  }
  lane.used += kept.size();
  tally_.waiting += lines_in(kept);
  while (!kept.empty()) {
    if (lane.batches.empty() || lane.batches.back().size() >= batch_size) {
      lane.batches.emplace_back();
    }
    std::string& batch = lane.batches.back();
    const size_t end = kept.find('\n', std::min(batch_size - batch.size(), kept.size()) - 1) + 1;
    batch.append(kept.substr(0, end));
    kept.remove_prefix(end);
    if (batch.size() >= batch_size) {
      batch.shrink_to_fit();
    }
  }
  return std::exchange(is_taker_idle_, false);
}

std::optional<Spool::Batch> Spool::take() {
  const std::lock_guard lock(mutex_);
  for (const Source source : {Source::log, Source::trace}) {
    if (Lane& lane = lanes_.at(std::to_underlying(source)); !lane.batches.empty()) {
      Batch batch{source, std::move(lane.batches.front())};
      lane.batches.pop_front();
      lane.used -= batch.lines.size();
      return batch;
    }
  }
  is_taker_idle_ = true;
  return std::nullopt;
}

void Spool::note_sent(uint64_t lines) {
  const std::lock_guard lock(mutex_);
  tally_.sent += lines;
  tally_.waiting -= lines;
}

void Spool::note_refused(Source source, uint64_t lines, Bytes cause) {
  const std::lock_guard lock(mutex_);
  tally_.waiting -= lines;
  widen_gap(source, lines, cause);
}

void Spool::set_failing(bool is_failing) {
  const std::lock_guard lock(mutex_);
  tally_.is_failing = is_failing;
}

void Spool::widen_gap(Source source, uint64_t lines, Bytes cause) {
  const Time now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  Gap& gap = gap_ ? *gap_ : gap_.emplace(Gap{.from = now, .cause = std::string(cause)});
  gap.until = now;
  gap.lines.at(std::to_underlying(source)) += lines;
  tally_.lost += lines;
}

std::optional<Spool::Gap> Spool::take_gap() {
  const std::lock_guard lock(mutex_);
  return std::exchange(gap_, std::nullopt);
}

bool Spool::has_room_in_log() const {
  const std::lock_guard lock(mutex_);
  return lanes_.front().used < log_room - 16 * kib;
}

Tally Spool::tally() const {
  const std::lock_guard lock(mutex_);
  return tally_;
}

}  // namespace waybill::shipping
