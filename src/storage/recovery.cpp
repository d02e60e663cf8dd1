#include "storage/recovery.hpp"

#include "base/text.hpp"
#include "storage/queue_index.hpp"
#include "storage/restoring.hpp"

namespace waybill::storage {

Result<> Recovery::load_checkpoint() {
  for (const auto& [segment, size] : survey_.sizes()) {
    if (in_journal(segment)) {
      core_.logs.journal.segments()[segment].on_disk = size;
    }
  }
  if (!survey_.checkpoint()) {
    return {};
  }
  // The first intact record is one of the two copies, unless both are damaged.
  const auto restore = [&](const Record& record) -> Result<> {
    if (record.type == RecordType::checkpoint) {
      stopped_cleanly_ = Checkpoint::restore(core_, record.payload, find_index_);
      start_ = record.extent.position;
    }
    return fail(Errc::forced, "no more records are needed");
  };
  if (auto read = survey_.replay(survey_.checkpoint(), restore);
      !read && read.error().code != Errc::forced) {
    return read;
  }
  if (!start_) {
    survey_.report(
        fmt::format("the checkpoint at {} is damaged or cut off, so the queues are rebuilt from "
                    "the whole journal; messages that were acknowledged may be delivered again",
                    core_.reads.reader().describe(survey_.checkpoint().value())));
  }
  for (const auto& [id, segment] : core_.logs.journal.segments()) {
    if (!survey_.sizes().contains(id)) {
      return survey_.missing(id);
    }
  }
  return {};
}

Result<> Recovery::replay() {
  SegmentId newest{};
  SegmentId newest_spill{spill_bit};
  for (const auto& [segment, size] : survey_.sizes()) {
    (in_journal(segment) ? newest : newest_spill) = segment;
  }
  core_.journal.resume(survey_.end(), start_.value_or(Position{}), next(newest));
  core_.logs.spill.start_segment(next(newest_spill));

  WAYBILL_TRY(survey_.replay(start_, [&](const Record& record) { return take(record); }));
  // A run on a full disk may have left nothing but an empty segment.
  const bool ran_again = newest != last_segment_;
  follows_crash_ = ran_again || (!stopped_cleanly_ && !survey_.is_new());
  if (follows_crash_) {
    // Each segment since the last checkpoint may stand for a run that could not write one.
    const uint64_t runs = 1 + std::to_underlying(newest) - std::to_underlying(checkpoint_segment_);
    core_.next_id = core_.next_id + runs * 4 * ids_between_checkpoints;
    core_.uncertain_below = core_.next_id;
  }
  WAYBILL_TRY(core_.environment.catalog.for_each(skipped_ids_kind, [&](Bytes /*key*/, Bytes count) {
    core_.next_id = core_.next_id + parse_number<uint64_t>(count).value_or(0);
    return Result<>();
  }));
  core_.pager.set_first_of_run(core_.next_id);

  for (const auto& [segment, size] : survey_.sizes()) {
    if (!in_journal(segment)) {
      remove_later(core_.environment, segment_name(segment));
    }
  }
  return {};
}

Result<> Recovery::take(const Record& record) {
  const SegmentId segment = segment_of(record.extent.position);
  // In a rebuild from what is left, a batch's end may have gone with a segment that was freed.
  if (segment > next(std::exchange(last_segment_, segment)) && !start_) {
    WAYBILL_TRY(apply_batch());
  }
  Bytes needed = record.payload;
  switch (record.type) {
    case RecordType::restart:
      stopped_cleanly_ = false;
      forget_batch();
      return {};
    case RecordType::mark:  // after a batch whose own end is damaged
    case RecordType::commit:
      return apply_batch();
    case RecordType::checkpoint:
      checkpoint_segment_ = last_segment_;
      core_.next_id = std::max(core_.next_id, load<MessageId>(record.payload.data()));
      return {};
    case RecordType::page:
      return {};
    case RecordType::publish:
    case RecordType::moved:
      needed.remove_suffix(PublishRecord::message_of(record.payload).size());
      [[fallthrough]];
    default:
      batch_.push_back({record.extent, record.type, static_cast<uint32_t>(needed.size())});
      kept_.append(needed);
      return {};
  }
}

Result<> Recovery::apply_batch() {
  ByteReader payloads(kept_.view());
  for (const auto& [extent, type, size] : batch_) {
    WAYBILL_TRY(apply({extent, type, payloads.bytes(size)}));
  }
  forget_batch();
  return {};
}

void Recovery::forget_batch() {
  batch_.clear();
  kept_.clear();
}

Result<> Recovery::apply(const Record& record) {
  Result<> result;
  // After a checkpoint, the original of a moved record is still there and still counts.
  if (record.type == RecordType::publish || (record.type == RecordType::moved && !start_)) {
    PublishRecord::for_each_destination(
        record, [&](IndexId id, const Entry& entry) { result = result ? add(id, entry) : result; });
  } else if (record.type == RecordType::removals) {
    for (const auto& removal : Removals::decode(record.payload)) {
      WAYBILL_TRY(remove(removal));
    }
  } else if (record.type == RecordType::purge) {
    result = purge(record.payload);
  } else if (record.type == RecordType::rider) {
    core_.journal.restore_rider(record.payload);
  }
  core_.pager.relieve();
  if (core_.logs.journal.unwritten() > core_.limits.memory_budget / 8) {
    WAYBILL_TRY(core_.journal.flush_here());
    while (core_.logs.journal.evict()) {
    }
  }
  return result;
}

Result<> Recovery::load_page_of(Lane& lane, MessageId id) {
  Page* page = lane.page_of(id);
  return page != nullptr && page->stored() != nullptr ? core_.pager.load_here(*page) : Result<>();
}

Result<> Recovery::add(IndexId id, const Entry& entry) {
  core_.next_id = std::max(core_.next_id, entry.id + 1);
  QueueIndex* index = find_index_(id);
  if (index != nullptr && survey_.sizes().contains(segment_of(entry.position))) {
    WAYBILL_TRY(load_page_of(index->lane(entry.priority), entry.id));  // to see a repeat
    core_.retain(entry);
    index->put_back(entry);
  }
  return {};
}

Result<> Recovery::remove(const Removals::Removal& removal) {
  QueueIndex* index = find_index_(removal.index);
  if (index == nullptr) {
    return {};
  }
  WAYBILL_TRY(load_page_of(index->lane(removal.priority), removal.id));
  if (const auto entry = index->extract(removal.priority, removal.id)) {
    core_.release(*entry);
  }
  return {};
}

Result<> Recovery::purge(Bytes payload) {
  const auto id = load<IndexId>(payload.data());
  if (QueueIndex* index = find_index_(id)) {
    index->clear();
    for (const Entry& held : as_entries(payload.substr(sizeof id))) {
      WAYBILL_TRY(add(id, held));
    }
  }
  return {};
}

}  // namespace waybill::storage
