#include "trace/archive.hpp"

namespace waybill::trace {
namespace {

// Transient events may keep this part of the store, however many lasting ones there are.
constexpr uint64_t transient_share = 8;

Time time_of(uint64_t milliseconds) {
  return Time(Duration(milliseconds));
}

}  // namespace

Result<> Archive::list() {
  const auto files = disk_.list();
  WAYBILL_TRY(files);
  for (const auto& [text, size] : *files) {
    if (const auto name = Segment::Name::parse(text)) {
      segments_[name->stream].try_emplace(name->number, disk_, frames_, *name, size);
    }
  }
  for (const Stream stream : streams) {
    // If a later release has been here, it wrote the newest file. Other faults can wait.
    if (!segments_[stream].empty()) {
      Result<> checked = segments_[stream].rbegin()->second.check_format();
      if (!checked && checked.error().code == Errc::not_implemented) {
        return checked;
      }
    }
  }
  return {};
}

Archive::Report Archive::perform(const Task& task) {
  Report report;
  ByStream<uint32_t> bounds = task.open_from;
  for (const Stream stream : streams) {
    for (auto& [number, segment] : segments_[stream]) {
      if (const Result<> loaded = segment.load(); !loaded) {
        segment.complain(loaded.error());
      }
    }
    if (!task.chunks[stream].empty()) {
      bounds[stream] = task.chunks[stream].front()->place.segment;
    }
  }
  for (const Stream stream : streams) {
    Result<> written = write(stream, task);
    while (!written && written.error().code == Errc::no_space) {
      const auto victim = choose_victim(bounds);
      if (!victim || !remove_oldest(*victim)) {
        break;
      }
      written = write(stream, task);
    }
    report.done[stream] = written.has_value();
    if (!written) {
      report.error = written.error();
    }
  }
  if (const Result<> trimmed = trim(task); !trimmed && !report.error) {
    report.error = trimmed.error();
  }
  report.removed = removed_;
  describe(task, report);
  return report;
}

Result<> Archive::write(Stream stream, const Task& task) {
  Segments& segments = segments_[stream];
  for (const ChunkRef& chunk : task.chunks[stream]) {
    const uint32_t number = chunk->place.segment;
    const auto [at, is_new] =
        segments.try_emplace(number, disk_, frames_, Segment::Name{stream, number}, 0);
    if (is_new) {
      WAYBILL_TRY(seal_before(stream, number));
    }
    WAYBILL_TRY(at->second.append(*chunk));
  }
  WAYBILL_TRY(seal_before(stream, task.open_from[stream]));
  if (task.sync && stream == Stream::lasting) {
    for (auto at = segments.lower_bound(task.open_from[stream]); at != segments.end(); ++at) {
      WAYBILL_TRY(at->second.sync());
    }
  }
  return {};
}

Result<> Archive::seal_before(Stream stream, uint32_t number) {
  Segments& segments = segments_[stream];
  for (auto at = segments.begin(); at != segments.end() && at->first < number; ++at) {
    WAYBILL_TRY(at->second.seal());
  }
  return {};
}

Result<> Archive::trim(const Task& task) {
  for (const Stream stream : streams) {
    const Segments& segments = segments_[stream];
    while (!segments.empty() && segments.begin()->first < task.open_from[stream] &&
           expiry_of(segments) <= task.now) {
      WAYBILL_TRY(remove_oldest(stream));
    }
  }
  while (bytes(Stream::lasting) + bytes(Stream::transient) > limits_.max_size) {
    const auto victim = choose_victim(task.open_from);
    if (!victim) {
      break;
    }
    WAYBILL_TRY(remove_oldest(*victim));
  }
  return {};
}

std::optional<Stream> Archive::choose_victim(const ByStream<uint32_t>& bounds) const {
  const auto has_one = [&](Stream stream) {
    return !segments_[stream].empty() && segments_[stream].begin()->first < bounds[stream];
  };
  const uint64_t transient = bytes(Stream::transient);
  const uint64_t room = std::min(limits_.max_size, transient + bytes(Stream::lasting));
  if (transient <= room / transient_share && has_one(Stream::lasting)) {
    return Stream::lasting;
  }
  for (const Stream stream : {Stream::transient, Stream::lasting}) {
    if (has_one(stream)) {
      return stream;
    }
  }
  return std::nullopt;
}

Result<> Archive::remove_oldest(Stream stream) {
  const auto oldest = segments_[stream].begin();
  WAYBILL_TRY(oldest->second.remove());
  if (const Coverage& placed = oldest->second.summary().placed; !placed.arrivals.empty()) {
    forgotten_below_[stream] = std::max(forgotten_below_[stream], placed.ids.last + 1);
  }
  removed_ += oldest->second.size();
  segments_[stream].erase(oldest);
  return {};
}

// One that cannot be read is as old as the next that can.
Time Archive::expiry_of(const Segments& segments) const {
  const auto known =
      std::ranges::find_if(segments, [](const auto& item) { return item.second.is_loaded(); });
  return known != segments.end() ? time_of(known->second.summary().times.last) + limits_.keep
                                 : Time::max();
}

uint64_t Archive::bytes(Stream stream) const {
  uint64_t sum = 0;
  for (const auto& [number, segment] : segments_[stream]) {
    sum += segment.size();
  }
  return sum;
}

void Archive::describe(const Task& task, Report& report) const {
  const uint64_t most_hashes =
      std::min<uint64_t>(limits_.keys_a_segment, limits_.segment_size() / 8);
  for (const Stream stream : streams) {
    const Segments& segments = segments_[stream];
    if (segments.empty()) {
      continue;
    }
    report.bytes += bytes(stream);
    const auto& [number, oldest] = *segments.begin();
    if (const Span& times = oldest.summary().times; !times.empty()) {
      report.oldest = std::min(report.oldest.value_or(Time::max()), time_of(times.first));
    }
    if (number < task.open_from[stream]) {
      report.next_expiry = std::min(report.next_expiry, expiry_of(segments));
    }
    if (segments.rbegin()->second.unsealed_hashes() >= most_hashes) {
      report.crowded[stream] = segments.rbegin()->first;
    }
  }
}

}  // namespace waybill::trace
