#include "trace/reading.hpp"

#include "trace/traits.hpp"

namespace waybill::trace {
namespace {

constexpr Effort effort_of_a_file = 8;
constexpr size_t bytes_an_effort = 256;
constexpr size_t most_setbacks = 50'000;

void sort_and_cut(std::vector<uint32_t>& chunks, uint32_t segment, Place end) {
  std::erase_if(chunks, [&](uint32_t chunk) {
    return chunk != whole_segment && Place{segment, chunk} >= end;
  });
  std::ranges::sort(chunks);
  chunks.erase(std::ranges::unique(chunks).begin(), chunks.end());
}

}  // namespace

Reading::Reading(Archive& archive, Stream stream, Snapshot snapshot, Effort& effort)
    : archive_(archive), stream_(stream), snapshot_(std::move(snapshot)), effort_(effort) {}

void Reading::prepare() {
  for (const ChunkRef& chunk : snapshot_.unwritten) {
    recent_[chunk->place.segment].add({chunk->place.chunk}, chunk->bytes);
    effort_ += chunk->bytes.size() / bytes_an_effort;
  }
  for (auto& [number, segment] : archive_.segments(stream_)) {
    if (const Result<> loaded = segment.load(); !loaded) {
      note_fault(segment, loaded.error());
    }
  }
}

std::optional<uint32_t> Reading::segment_after(uint32_t number) const {
  const auto next_in = [&](const auto& map) {
    const auto found = map.upper_bound(number);
    return found != map.end() ? found->first : UINT32_MAX;
  };
  const uint32_t next = std::min(next_in(archive_.segments(stream_)), next_in(recent_));
  return next <= snapshot_.end.segment ? std::optional(next) : std::nullopt;
}

std::optional<uint32_t> Reading::segment_before(uint32_t number) const {
  const auto previous_in = [&](const auto& map) {
    const auto found = map.lower_bound(std::min(number, snapshot_.end.segment + 1));
    return found != map.begin() ? std::prev(found)->first : 0;
  };
  const uint32_t previous = std::max(previous_in(archive_.segments(stream_)), previous_in(recent_));
  return previous > 0 ? std::optional(previous) : std::nullopt;
}

Segment* Reading::find(uint32_t number) const {
  Archive::Segments& segments = archive_.segments(stream_);
  const auto found = segments.find(number);
  return found != segments.end() && found->second.is_loaded() ? &found->second : nullptr;
}

Summary Reading::summary(uint32_t segment) const {
  const Segment* stored = find(segment);
  Summary summary = stored != nullptr ? stored->summary() : Summary();
  if (const auto recent = recent_.find(segment); recent != recent_.end()) {
    summary.add(recent->second.summary);
  }
  return summary;
}

std::vector<uint32_t> Reading::chunks_with(uint32_t segment, const Hashes& wanted) {
  std::vector<uint32_t> chunks;
  if (Segment* stored = find(segment)) {
    effort_ += effort_of_a_file + wanted.size() + stored->unsealed_hashes() / bytes_an_effort;
    if (const Result<> looked = stored->look_up(wanted, chunks); !looked) {
      note_fault(*stored, looked.error());
    }
  }
  if (const auto recent = recent_.find(segment); recent != recent_.end()) {
    recent->second.look_up(wanted, chunks);
  }
  sort_and_cut(chunks, segment, snapshot_.end);
  return chunks;
}

std::vector<uint32_t> Reading::chunks_where(uint32_t segment,
                                            const std::function<bool(const Coverage&)>& is_wanted) {
  enter(segment);
  std::vector<uint32_t> chunks;
  for (const auto& contents : contents_) {
    for (const Contents::Item& item : contents->chunks) {
      if (is_wanted(item.placed)) {
        chunks.push_back(item.number);
      }
    }
  }
  sort_and_cut(chunks, segment, snapshot_.end);
  return chunks;
}

bool Reading::has_queue(uint32_t segment, const std::function<bool(const QueueName&)>& is_wanted) {
  enter(segment);
  return std::ranges::any_of(contents_, [&](const auto& contents) {
    return std::ranges::any_of(contents->queues,
                               [&](const auto& item) { return is_wanted(item.second); });
  });
}

void Reading::enter(uint32_t number) {
  if (std::exchange(entered_, number) == number) {
    return;
  }
  contents_.fill(std::make_shared<Contents>());
  if (Segment* stored = find(number)) {
    if (const auto contents = stored->contents()) {
      contents_[0] = *contents;
      effort_ += effort_of_a_file + (contents_[0]->chunks.size() + contents_[0]->queues.size()) / 8;
    } else {
      note_fault(*stored, contents.error());
    }
  }
  if (const auto recent = recent_.find(number); recent != recent_.end()) {
    contents_[1] = recent->second.contents;
  }
}

Bytes Reading::read(Place place) {
  enter(place.segment);
  Bytes bytes;
  const auto recent = std::ranges::lower_bound(snapshot_.unwritten, place, {}, &Chunk::place);
  const Contents::Item* item = contents_[0]->find(place.chunk);
  if (recent != snapshot_.unwritten.end() && (*recent)->place == place) {
    bytes = (*recent)->bytes;
  } else if (Segment* stored = find(place.segment); stored != nullptr && item != nullptr) {
    const auto read = stored->read(*item);
    if (!read) {
      note_fault(*stored, read.error());
    }
    bytes = read.value_or(Bytes());
  }
  effort_ += effort_of_a_file + bytes.size() / bytes_an_effort;
  return bytes;
}

const QueueName* Reading::queue(uint32_t label) const {
  for (const auto& contents : contents_) {
    if (const auto found = contents->queues.find(label); found != contents->queues.end()) {
      return &found->second;
    }
  }
  return nullptr;
}

void Reading::note_setbacks(Place place) {
  ChunkReader reader(read(place));
  while (const Entry* entry = reader.next()) {
    if (!entry->is_setback()) {
      continue;
    }
    if (setbacks_.size() < most_setbacks) {
      setbacks_.insert(entry->id);
    } else {
      further_setbacks_.add(entry->id);
    }
  }
}

bool Reading::may_have_setback(const Span& ids) const {
  const auto next = setbacks_.lower_bound(ids.first);
  return (next != setbacks_.end() && *next <= ids.last) || further_setbacks_.overlaps(ids);
}

void Reading::note_fault(Segment& segment, const Error& error) {
  segment.complain(error);
  met_fault_ = true;
  unread_below_ = std::max(
      unread_below_, segment.is_loaded() ? segment.summary().placed.ids.last + 1 : UINT64_MAX);
}

Summary Reading::overall() const {
  Summary all{.complete_from = std::max(unread_below_, archive_.forgotten_below(stream_))};
  for (auto segment = segment_after(0); segment; segment = segment_after(*segment)) {
    all.add(summary(*segment));
  }
  return all;
}

uint64_t Reading::kept_from() const {
  const Summary all = overall();
  return std::max(all.placed.ids.first, all.complete_from);
}

// No transient message is left from an earlier run.
uint64_t Reading::complete_from(uint64_t next) const {
  return std::min(next, stream_ == Stream::lasting ? kept_from() : overall().complete_from);
}

}  // namespace waybill::trace
