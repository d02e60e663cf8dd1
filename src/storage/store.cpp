#include "storage/store.hpp"

#include "base/log.hpp"
#include "storage/recovery.hpp"
#include "storage/restoring.hpp"

namespace waybill::storage {
namespace {

Result<Survey> take_survey(const SegmentReader& reader, bool must_exist,
                           Survey::DamageVisitor on_damage) {
  auto survey = Survey::take(reader, std::move(on_damage));
  if (survey && survey->is_new() && must_exist) {
    return fail(Errc::damaged,
                "the catalog has durable queues, but the journal in {} is missing. Put it back, or "
                "move the whole data folder away to start afresh",
                reader.disk().path(""));
  }
  return survey;
}

}  // namespace

Store::Store(const Environment& environment, const Limits& limits, Salt salt)
    : core_(environment, limits, salt),
      spill_(core_.environment, salt, core_.logs.spill),
      space_(core_.environment, core_.limits, core_.logs),
      relocation_(core_),
      merger_(core_),
      look_timer_(environment.clock, [this] { look_around(); }) {}

Result<> Store::recover(const IndexFinder& find_index, bool must_exist) {
  auto survey = take_survey(core_.reads.reader(), must_exist,
                            [](const std::string& damage) { log_error("{}", damage); });
  WAYBILL_TRY(survey);
  Recovery recovery(core_, *survey, find_index);
  WAYBILL_TRY(recovery.load_checkpoint());
  WAYBILL_TRY(recovery.replay());
  stopped_cleanly_ = !recovery.follows_crash();
  take_checkpoint(false);
  WAYBILL_TRY(core_.journal.flush_here());
  // In a batch after that checkpoint's, which has the ids as they are now.
  WAYBILL_TRY(core_.environment.catalog.for_each(skipped_ids_kind, [&](Bytes key, Bytes /*count*/) {
    core_.journal.define({skipped_ids_kind, std::string(key), std::nullopt});
    return Result<>();
  }));
  look_timer_.start(1s);
  return space_.measure_here();
}

Result<std::vector<std::string>> Store::verify(const IndexFinder& find_index, bool must_exist) {
  std::vector<std::string> findings;
  auto survey = take_survey(core_.reads.reader(), must_exist, [&](const std::string& damage) {
    if (std::ranges::find(findings, damage) == findings.end()) {
      findings.push_back(damage);
    }
  });
  WAYBILL_TRY(survey);
  WAYBILL_TRY(Recovery(core_, *survey, find_index).load_checkpoint());
  WAYBILL_TRY(survey->replay(std::nullopt, [](const Record&) { return Result<>(); }));
  return findings;
}

Store::Appended Store::append(std::span<const Destination> destinations, bool persistent,
                              size_t message_size, uint32_t body_size) {
  Bytes listed;
  if (persistent || keeps_transients_) {
    char* const start =
        destinations_.reserve(destinations.size() * PublishRecord::max_destination_size);
    char* end = start;
    for (const auto& [index, expires, priority] : destinations) {
      if (index->is_durable()) {
        end = PublishRecord::put_destination(end, index->id(), priority, expires);
      }
    }
    listed = Bytes(start, end);
  }
  const bool journaled = !listed.empty();
  const size_t payload_size = PublishRecord::fixed_size + listed.size() + message_size;
  const Log::Slot slot = journaled ? core_.journal.append(RecordType::publish, payload_size)
                                   : core_.logs.spill.append(RecordType::publish, payload_size);

  const Entry entry{.id = take_id(),
                    .position = slot.extent.position,
                    .size = slot.extent.size,
                    .body_size = body_size,
                    .share = Entry::share_among(destinations.size())};
  for (const auto& [index, expires, priority] : destinations) {
    index->push({entry.id, entry.position, entry.size, body_size,
                 static_cast<uint64_t>(milliseconds_of(expires)), priority, entry.share, 0});
  }
  core_.logs.of(entry.position).retain(entry.position, entry.weight(), std::ssize(destinations));
  core_.journal.count_changes(journaled ? destinations.size() : 0);
  allowance_ -= static_cast<int64_t>(entry.size + destinations.size() * sizeof(Entry));
  return {entry.id, PublishRecord::put_front(slot.payload, entry.id, body_size, listed), journaled};
}

size_t Store::memory() const {
  return core_.logs.journal.memory() + core_.logs.spill.memory() + core_.read_ahead.memory() +
         core_.pager.memory().bytes;
}

Store::Admission Store::reconsider(size_t size) {
  relieve();
  allowance_ = 0;
  pressed_ = true;
  const auto wanted = static_cast<int64_t>(size);
  if (is_full() || space_.measured_room() < wanted) {
    return Admission::full;
  }
  if (space_.room() < wanted) {
    space_.measure();
    return Admission::busy;
  }
  if (is_behind() || other_is_behind_()) {
    core_.journal.flush();
    return Admission::busy;
  }
  pressed_ = false;
  allowance_ = std::min<int64_t>(space_.room(), core_.limits.block_size);
  return Admission::granted;
}

bool Store::admit_move(size_t size) {
  const Admission admission = admit(size);
  const int64_t room = space_.room() + static_cast<int64_t>(core_.limits.disk_reserve / 2);
  return admission == Admission::granted ||
         (admission == Admission::full && !is_behind() && room > static_cast<int64_t>(size));
}

bool Store::is_behind() const {
  const size_t budget = core_.limits.memory_budget;
  const size_t block = core_.limits.block_size;
  const size_t unwritten = core_.logs.journal.unwritten();
  return unwritten > core_.limits.most_unwritten() ||
         (memory() > budget && unwritten + core_.logs.spill.unwritten() > 2 * block);
}

// Writing starts before the budget is reached, so that publishers seldom have to wait for it.
void Store::relieve() {
  core_.pager.relieve();
  const size_t budget = core_.limits.memory_budget;
  const size_t comfortable = budget - budget / 4;
  while (memory() > comfortable && (core_.logs.journal.evict() || core_.logs.spill.evict())) {
  }
  if (memory() > comfortable && core_.logs.spill.unwritten() > core_.limits.block_size) {
    spill_.write(std::max(memory() - comfortable, budget / 8));
  }
}

void Store::end_turn() {
  if (!closed_) {
    relieve();
    spill_.remove_dead_segments();
    if (checkpoint_is_due()) {
      take_checkpoint(false);
      relocation_.consider(space_.is_low());
    }
    merger_.consider();
  }
  core_.journal.flush();
}

void Store::look_around() {
  const bool low = space_.is_low();
  allowance_ = 0;
  if (low) {
    core_.journal.drop_spares();
  }
  const SegmentId current = segment_of(core_.logs.journal.end());
  // After a large checkpoint, a new one would only fill as many segments again.
  const Journal::Footprint& footprint = core_.journal.checkpoint_footprint();
  const bool is_small = checkpoint_cost() <= core_.limits.segment_size / 4;
  const SegmentId bound = is_small || current > footprint.last ? current : footprint.first;
  const bool has_dead = std::ranges::any_of(core_.logs.journal.segments(), [&](const auto& item) {
    return item.first < bound && item.second.live == 0 && !item.second.retired;
  });
  // A large state is not written every second just to free a segment a little sooner.
  const bool rested = ++looks_since_checkpoint_ > checkpoint_cost() / mib || low;
  if (has_dead && rested && core_.journal.is_synced(checkpoint_ticket_)) {
    take_checkpoint(false);
  }
  relocation_.consider(low);
  look_timer_.start(low ? 100ms : 1s);
}

bool Store::checkpoint_is_due() const {
  // However large the state, checkpoints stay a small part of what is written.
  const uint64_t interval = std::max(2 * core_.limits.segment_size, 16 * checkpoint_cost());
  const size_t changes = std::max(core_.limits.changes_between_checkpoints, checkpoint_cost() / 4);
  return (core_.logs.journal.total_written() - journal_bytes_then_ >= interval ||
          core_.journal.changes() >= changes ||
          core_.next_id >= next_id_then_ + ids_between_checkpoints) &&
         core_.journal.is_synced(checkpoint_ticket_);
}

void Store::take_checkpoint(bool final) {
  const Buffer state = Checkpoint::encode(core_, final);
  core_.journal.append_checkpoint(state.view());
  journal_bytes_then_ = core_.logs.journal.total_written();
  next_id_then_ = core_.next_id;
  checkpoint_size_ = state.size();
  looks_since_checkpoint_ = 0;
  checkpoint_ticket_ = core_.journal.demand_sync();
}

bool Store::close() {
  Journal& journal = core_.journal;
  if (keeps_transients_ && !closed_ && !journal.is_stalled() && !journal.failure() &&
      !relocation_.empty_spill()) {
    journal.flush();
    return false;
  }
  if (!std::exchange(closed_, true)) {
    look_timer_.stop();
    take_checkpoint(true);
    journal.flush();
  }
  return journal.is_at_rest() || journal.is_stalled() || journal.failure();
}

}  // namespace waybill::storage
