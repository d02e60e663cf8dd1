#include "trace/store.hpp"

#include "base/log.hpp"

namespace waybill::trace {
namespace {

// How long an event may be in memory alone, and a failed write waits for its next try.
constexpr Duration patience = 1s;
constexpr size_t most_duplicated_ids = 1024;
// A query waits for at most this much to be written.
constexpr size_t bytes_a_task = 256 * kib;
// A disk that hangs reports no error, and consumers go on while publishers wait.
constexpr size_t hung_factor = 8;

size_t size_of(const std::vector<ChunkRef>& chunks) {
  size_t size = 0;
  for (const ChunkRef& chunk : chunks) {
    size += chunk->bytes.size();
  }
  return size;
}

}  // namespace

Store::Store(Clock& clock, Workers& workers, storage::Disk& disk, const StoreLimits& limits)
    : clock_(clock),
      workers_(workers),
      limits_(limits),
      lanes_{{Stream::lasting, clock, limits_}, {Stream::transient, clock, limits_}},
      timer_(clock, [this] { tie_loose_ends(); }),
      wake_timer_(clock, [] {}),
      archive_(disk, limits_) {}

Result<> Store::open() {
  WAYBILL_TRY(archive_.list());
  for (const Stream stream : streams) {
    for (const auto& [number, segment] : archive_.segments(stream)) {
      lanes_[stream].writer.come_after(number);
      report_.bytes += segment.size();
    }
  }
  return {};
}

void Store::attach(storage::Journal& journal) {
  journal_ = &journal;
  journal.carry(Seat::trace, *this);
}

void Store::set_id_headers(std::vector<std::string> names) {
  if (names != id_headers_) {
    id_headers_ = std::move(names);
    keyed_from_ =
        std::max(lanes_.lasting.writer.placed_below(), lanes_.transient.writer.placed_below());
  }
}

void Store::record(const Event& event) {
  switch (event.kind) {
    case EventKind::acknowledged:
    case EventKind::discarded:
    case EventKind::deleted:
    case EventKind::lost:
    case EventKind::left:
    case EventKind::requeued:
    case EventKind::rejected:
    case EventKind::timed_out:
    case EventKind::shed:
    case EventKind::refused:
      if (!is_part_of_a_try(event)) [[likely]] {
        lane_of(event.lasting).writer.add_copy_event(event);
      }
      break;
    case EventKind::distributed:
      lane_of(event.lasting).writer.add_copy_event(event);
      break;
    case EventKind::relayed:
      if (event.queue != nullptr) {
        is_part_of_a_try(event);  // it never is, but it ends them
      }
      lane_of(event.lasting).writer.add_relay(event);
      break;
    case EventKind::postponed:
      lane_of(event.lasting).probes.postpone(event, clock_.now());
      break;
    case EventKind::arrived:
      if (!Identity::may_have(*event.placing->properties)) {
        lane_of(event.placing->lasting).writer.add_arrival(event, nullptr);
        break;
      }
      [[fallthrough]];
    case EventKind::dead_lettered:
    case EventKind::parked:
    case EventKind::retry_scheduled:
    case EventKind::came_due:
    case EventKind::replayed:
    case EventKind::moved:
    case EventKind::edited:
    case EventKind::transformed:
      record_placing(event);
      break;
    case EventKind::duplicate:
      lane_of(event.lasting).count_duplicate(event, clock_.now());
      break;
    case EventKind::purged:
    case EventKind::queue_deleted:
    case EventKind::scaled_down:
    case EventKind::started:
      record_sweep(event);
      break;
    case EventKind::swept:
      break;
  }
}

void Store::record_placing(const Event& event) {
  const Identity identity(*event.placing->properties, id_headers_);
  ChunkWriter& writer = lane_of(event.placing->lasting).writer;
  if (event.kind == EventKind::arrived) {
    writer.add_arrival(event, &identity);
    return;
  }
  is_part_of_a_try(event);  // a move never is, but it ends them
  if (event.lasting == event.placing->lasting) {
    writer.add_move(event, &identity, 0);
  } else {
    lane_of(event.lasting).writer.add_move(event, &identity, flag::placed_elsewhere);
    writer.add_move(event, &identity, flag::leaves_elsewhere);
  }
}

// Each stream that may have a message in the queue must know, and no other: short-lived reply
// queues would otherwise keep the journal busy.
void Store::record_sweep(const Event& event) {
  for (const Stream stream : streams) {
    ChunkWriter& writer = lanes_[stream].writer;
    if (event.kind == EventKind::started) {
      writer.add_start(event);
      started_ = true;
    } else if (writer.knows(*event.queue) || (stream == Stream::lasting && event.queue->stored)) {
      lanes_[stream].probes.end_all_in(*event.queue);
      writer.add_sweep(event);
    }
  }
}

void Store::Lane::count_duplicate(const Event& event, Time now) {
  duplicates.try_emplace(event.id, Duplicates{.first = now}).first->second.count += event.count;
  if (duplicates.size() >= most_duplicated_ids) {
    write_duplicates();
  }
}

void Store::Lane::write_duplicates() {
  for (const auto& [id, counted] : duplicates) {
    writer.add_duplicates(id, counted.count, counted.first);
  }
  duplicates.clear();
}

void Store::write(Buffer& out, bool everything, storage::Ticket batch) {
  ChunkWriter& writer = lanes_.lasting.writer;
  writer.freeze();
  lanes_.lasting.backlog.ride(out, everything, batch, writer.place(), writer.open_bytes());
}

void Store::restore(Bytes written) {
  lanes_.lasting.writer.come_after(lanes_.lasting.backlog.restore(written));
}

void Store::end_turn() {
  if (!started_) {
    return;
  }
  for (const Stream stream : streams) {
    Lane& lane = lanes_[stream];
    const auto began = lane.writer.segment_began();
    if (began && clock_.now() - *began >= limits_.segment_age()) {
      lane.writer.end_segment();
    }
    shed_load(lane);
  }
  if (lanes_.lasting.backlog.has_unridden_chunk()) {
    journal_->note_rider();
  }
  start_task();
  judge_pace();
  start_inquiries();
  if (!timer_.running() && has_loose_ends()) {
    timer_.start(patience);
  }
}

bool Store::has_loose_ends() const {
  const auto& [lasting, transient] = lanes_;
  return lasting.backlog.has_unridden(lasting.writer.open_bytes()) ||
         lasting.backlog.written_bytes() > 0 || !transient.writer.open_bytes().empty() ||
         !lasting.duplicates.empty() || !transient.duplicates.empty() || report_.error;
}

void Store::tie_loose_ends() {
  auto& [lasting, transient] = lanes_;
  lasting.write_duplicates();
  transient.write_duplicates();
  transient.writer.end_chunk();
  if (lasting.backlog.has_unridden(lasting.writer.open_bytes())) {
    journal_->note_rider();
  }
  sync_is_due_ = lasting.backlog.written_bytes() > 0;
  task_is_due_ |= report_.error.has_value();
}

bool Store::close() {
  if (!started_) {
    return true;
  }
  // After a failure there is one more try.
  if (!std::exchange(closing_, true) || !report_.error) {
    tie_loose_ends();
  }
  lanes_.transient.writer.end_segment();
  start_task();
  return !task_is_running_;
}

void Store::shed_load(Lane& lane) {
  if (lane.backlog.bytes() <= limits_.most_waiting) {
    return;
  }
  const bool is_stuck = report_.error || (&lane == &lanes_.lasting && journal_->is_stalled());
  if (!is_stuck && lane.backlog.bytes() <= hung_factor * limits_.most_waiting) {
    return;
  }
  if (!std::exchange(has_dropped_, true)) {
    log_error("the trace store cannot be written, and is dropping events");
  }
  lane.writer.end_segment();
  lane.backlog.drop_oldest_segment();
  lane.writer.add_gap(lane.writer.placed_below());
  lane.writer.end_chunk();
}

void Store::start_task() {
  if (task_is_running_ || (report_.error && !task_is_due_)) {
    return;
  }
  Archive::Task task{.now = clock_.now()};
  bool is_needed = task_is_due_ || sync_is_due_ || task.now >= report_.next_expiry;
  for (const Stream stream : streams) {
    const Lane& lane = lanes_[stream];
    task.chunks[stream] = lane.backlog.ready(*journal_, bytes_a_task);
    task.open_from[stream] =
        lane.backlog.place_after(task.chunks[stream].size()).value_or(lane.writer.place()).segment;
    is_needed |= !task.chunks[stream].empty() || task.open_from[stream] != lane.open_from;
  }
  if (!is_needed) {
    return;
  }
  task.sync =
      sync_is_due_ || report_.error ||
      lanes_.lasting.backlog.written_bytes() + size_of(task.chunks.lasting) >= limits_.sync_size;
  task_is_due_ = sync_is_due_ = false;
  task_is_running_ = true;
  expiries_in_task_ = expiries_.size();
  task_ = std::move(task);
  workers_.run(
      Worker::trace, [this] { return archive_.perform(task_); },
      [this](Archive::Report report) { finish_task(std::move(report)); });
}

void Store::finish_task(Archive::Report report) {
  const Archive::Task task = std::exchange(task_, {});
  task_is_running_ = false;
  for (const Stream stream : streams) {
    Lane& lane = lanes_[stream];
    if (!report.done[stream]) {
      lane.backlog.write_again();
      continue;
    }
    lane.open_from = task.open_from[stream];
    if (!task.chunks[stream].empty()) {
      lane.backlog.note_written(task.chunks[stream].back()->place);
    }
    if (task.sync || stream == Stream::transient) {
      lane.backlog.release();
    }
    if (report.crowded[stream] == lane.writer.place().segment) {
      lane.writer.end_segment();
    }
  }
  if (report.error && !report_.error) {
    log_error("the trace store cannot be written: {}", report.error->text);
  } else if (!report.error && report_.error) {
    log_info("the trace store can be written again");
  }
  has_dropped_ &= report.error || journal_is_stalled_;
  report_ = std::move(report);
  for (; expiries_in_task_ > 0; --expiries_in_task_) {
    const std::function<void(uint64_t)> done = std::move(expiries_.front());
    expiries_.erase(expiries_.begin());
    done(report_.removed - std::exchange(removed_told_, report_.removed));
  }
}

void Store::expire(std::function<void(uint64_t)> done) {
  expiries_.push_back(std::move(done));
  task_is_due_ = true;
}

void Store::judge_pace() {
  journal_is_stalled_ = journal_->is_stalled();
  size_t ready = 0;
  for (const Stream stream : streams) {
    const Backlog& backlog = lanes_[stream].backlog;
    if (backlog.bytes() - backlog.written_bytes() > limits_.behind_size / 2) {
      ready += size_of(backlog.ready(*journal_, limits_.behind_size));
    }
  }
  const bool was_behind = std::exchange(is_behind_, !report_.error && ready > limits_.behind_size);
  if (was_behind && !is_behind_) {
    wake_timer_.start(1ms);
  }
}

Store::Status Store::status() const {
  Status status{report_.bytes, report_.oldest};
  for (const Stream stream : streams) {
    const Lane& lane = lanes_[stream];
    status.bytes +=
        lane.backlog.bytes() - lane.backlog.written_bytes() + lane.writer.open_bytes().size();
    if (const auto began = lane.writer.segment_began()) {
      status.oldest = std::min(status.oldest.value_or(*began), *began);
    }
  }
  if (report_.error) {
    status.error = report_.error->text;
  } else if (has_dropped_) {
    status.error = "events are being dropped, since the disk does not take them";
  }
  return status;
}

}  // namespace waybill::trace
