#include "storage/survey.hpp"

#include <boost/range/adaptor/reversed.hpp>

namespace waybill::storage {

Result<Survey> Survey::take(const SegmentReader& reader, DamageVisitor on_damage) {
  Survey survey(reader, std::move(on_damage));
  auto files = reader.disk().list();
  WAYBILL_TRY(files);
  std::optional<FileHeader> manifest;
  for (const auto& [name, size] : *files) {
    if (const auto segment = parse_segment_name(name)) {
      survey.sizes_[*segment] = size;
    } else if (name == manifest_name) {
      auto header = reader.header(name);
      WAYBILL_TRY(header);
      manifest = *header;
    }
  }
  if (manifest && manifest->position != Position{}) {
    survey.checkpoint_ = manifest->position;
  }
  WAYBILL_TRY(survey.find_newest(manifest ? std::optional(manifest->segment) : std::nullopt));
  if (!manifest && !survey.is_new()) {
    survey.on_damage_(fmt::format("{} is missing or damaged; the journal stands in for it",
                                  reader.disk().path(manifest_name)));
    WAYBILL_TRY(survey.find_checkpoint());
  }
  return survey;
}

Position Survey::end() const {
  return is_new() ? Position{} : position_at(ends_.rbegin()->first, ends_.rbegin()->second);
}

std::unexpected<Error> Survey::missing(SegmentId segment) const {
  return fail(Errc::damaged,
              "{} is missing. Put it back, or create an empty file of that name to go on without "
              "the messages in it",
              reader_.disk().path(segment_name(segment)));
}

// A recycled file has its old header until the new one is written.
Result<std::optional<FileHeader>> Survey::header_of(SegmentId segment) const {
  auto header = reader_.header(segment_name(segment));
  WAYBILL_TRY(header);
  return *header && (*header)->segment == segment ? *header : std::nullopt;
}

Result<> Survey::find_newest(std::optional<SegmentId> promised) {
  if (promised && !sizes_.contains(*promised)) {
    return missing(*promised);
  }
  for (const auto& [segment, size] : boost::adaptors::reverse(sizes_)) {
    if (!in_journal(segment)) {
      continue;
    }
    auto header = header_of(segment);
    WAYBILL_TRY(header);
    // With neither, a crash came as the file was being started, and nothing in it was confirmed.
    if (*header || segment == promised) {
      // What is replayed must be on the device, not just in the cache of a killed process.
      auto opened = reader_.disk().open(segment_name(segment), Disk::Mode::read);
      WAYBILL_TRY(opened);
      WAYBILL_TRY((*opened)->sync());
      (*opened)->forget_cached();
      auto end = find_end(segment);
      WAYBILL_TRY(end);
      ends_[segment] = *end;
      break;
    }
  }
  return {};
}

// A gap with a mark or the published checkpoint behind it had been synced, so it is damage. Only a
// later one is a torn tail.
Result<uint32_t> Survey::find_end(SegmentId segment) const {
  uint32_t end = FileHeader::size;
  const auto extend = [&](const Record& record) -> Result<> {
    const uint32_t offset = offset_of(record.extent.position);
    if (offset == end || record.type == RecordType::mark || record.extent.position <= checkpoint_) {
      end = offset + record.extent.size;
    }
    return {};
  };
  WAYBILL_TRY(reader_.scan(position_at(segment, FileHeader::size), UINT32_MAX, extend));
  return end;
}

// Learns the end of one more segment. False when there is none before.
Result<bool> Survey::step_back(bool must_be_whole) {
  const SegmentId oldest = ends_.begin()->first;
  auto header = header_of(oldest);
  WAYBILL_TRY(header);
  if (*header) {
    const Position before = (*header)->position;
    if (sizes_.contains(segment_of(before))) {
      ends_[segment_of(before)] = offset_of(before);
      return true;
    }
    if (must_be_whole) {
      return missing(segment_of(before));
    }
  }
  const auto file = sizes_.find(oldest);
  if (file == sizes_.begin()) {
    return false;
  }
  auto end = find_end(std::prev(file)->first);
  WAYBILL_TRY(end);
  ends_[std::prev(file)->first] = *end;
  return true;
}

// One in a batch that never ended lacks its riders, and has changes that must not count.
Result<> Survey::find_checkpoint() {
  for (bool ends_later = false;;) {  // the batch that is open at the end of the segment
    std::optional<Position> open;
    bool is_first_batch = true;
    const bool last_batch_ends = ends_later;
    const auto note = [&](const Record& record) -> Result<> {
      const bool ends = record.type == RecordType::commit || record.type == RecordType::mark;
      if (record.type == RecordType::checkpoint) {
        open = record.extent.position;
      } else if (ends || record.type == RecordType::restart) {
        checkpoint_ = ends && open ? open : checkpoint_;
        ends_later = std::exchange(is_first_batch, false) ? ends : ends_later;
        open.reset();
      }
      return {};
    };
    const auto [segment, end] = *ends_.begin();
    WAYBILL_TRY(reader_.scan(position_at(segment, FileHeader::size), end, note));
    checkpoint_ = last_batch_ends && open ? open : checkpoint_;
    auto more = checkpoint_ ? false : step_back(false);
    WAYBILL_TRY(more);
    if (!*more) {
      return {};
    }
  }
}

Result<> Survey::replay(std::optional<Position> from, const SegmentReader::Visitor& visit) {
  const Position start = from.value_or(Position{});
  if (from && !sizes_.contains(segment_of(start))) {
    return missing(segment_of(start));
  }
  for (bool more = !is_new(); more && ends_.begin()->first > segment_of(start);) {
    auto stepped = step_back(from.has_value());
    WAYBILL_TRY(stepped);
    more = *stepped;
  }
  for (auto place = ends_.lower_bound(segment_of(start)); place != ends_.end(); ++place) {
    const SegmentId segment = place->first;
    auto header = header_of(segment);
    WAYBILL_TRY(header);
    if (!*header) {
      on_damage_(
          fmt::format("the header at {} is damaged", reader_.describe(position_at(segment, 0))));
    }
    Position expected = std::max(start, position_at(segment, FileHeader::size));
    const auto arrive_at = [&](Position position) {
      if (position > expected) {
        on_damage_(fmt::format("{} bytes at {} are damaged",
                               offset_of(position) - offset_of(expected),
                               reader_.describe(expected)));
      }
    };
    WAYBILL_TRY(reader_.scan(expected, place->second, [&](const Record& record) {
      arrive_at(record.extent.position);
      expected = record.extent.position + record.extent.size;
      return visit(record);
    }));
    arrive_at(position_at(segment, place->second));
  }
  return {};
}

}  // namespace waybill::storage
