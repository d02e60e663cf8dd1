#include "storage/segment_reader.hpp"

#include <algorithm>

namespace waybill::storage {
namespace {

// Reading over a gap of this size costs less than another system call.
constexpr uint64_t max_gap = 512;
constexpr size_t scan_window = 256 * kib;

struct Run {
  Position start;
  size_t size;
  size_t extents;
};

std::vector<Run> runs_of(std::span<const Extent> extents) {
  std::vector<Run> runs;
  for (const Extent& extent : extents) {
    if (runs.empty() || extent.position > runs.back().start + runs.back().size + max_gap) {
      runs.push_back({extent.position, 0, 0});
    }
    Run& run = runs.back();
    run.size = offset_of(extent.position) - offset_of(run.start) + extent.size;
    ++run.extents;
  }
  return runs;
}

// The part of a file that a scan has come to.
class Window {
 public:
  Window(File& file, uint64_t offset, uint64_t end) : file_(file), offset_(offset), end_(end) {}

  uint64_t offset() const { return offset_; }
  Bytes bytes() const { return buffer_.view(); }

  void skip(size_t size) {
    buffer_.consume(size);
    offset_ += size;
  }

  // False if the file ends first.
  Result<bool> cover(size_t size) {
    if (buffer_.size() >= size) {
      return true;
    }
    if (offset_ + size > end_) {
      return false;
    }
    const size_t wanted = std::min(std::max(size, scan_window), end_ - offset_) - buffer_.size();
    char* to = buffer_.reserve(wanted);
    auto count = file_.read(offset_ + buffer_.size(), {to, wanted});
    WAYBILL_TRY(count);
    buffer_.commit(to + *count);
    return buffer_.size() >= size;
  }

 private:
  File& file_;
  uint64_t offset_;
  uint64_t end_;
  Buffer buffer_;
};

}  // namespace

Result<std::optional<FileHeader>> SegmentReader::header(const std::string& name) const {
  auto file = disk_->open(name, Disk::Mode::read);
  WAYBILL_TRY(file);
  std::array<char, FileHeader::size> bytes{};
  auto count = (*file)->read(0, bytes);
  WAYBILL_TRY(count);
  const auto header = FileHeader::decode({bytes.data(), *count});
  if (header) {
    WAYBILL_TRY(check_format(header->format, disk_->path(name)));
    if (header->salt != salt_) {
      return fail(Errc::damaged,
                  "{} was not written with this folder's catalog: put back the catalog.db that "
                  "belongs to it",
                  disk_->path(name));
    }
  }
  return header;
}

Result<Fetched> SegmentReader::fetch(std::vector<Extent> extents) const {
  std::ranges::sort(extents, {}, &Extent::position);
  extents.erase(std::unique(extents.begin(), extents.end()), extents.end());
  const std::vector<Run> runs = runs_of(extents);
  size_t total = 0;
  for (const Run& run : runs) {
    total += run.size;
  }

  Fetched fetched;
  char* to = fetched.bytes.reserve(total);
  std::unique_ptr<File> file;
  SegmentId open{};
  for (const Run& run : runs) {
    if (segment_of(run.start) != open) {
      open = segment_of(run.start);
      auto opened = disk_->open(segment_name(open), Disk::Mode::read);
      WAYBILL_TRY(opened);
      file = std::move(*opened);
    }
    auto count = file->read(offset_of(run.start), {to, run.size});
    WAYBILL_TRY(count);
    for (const Extent& extent : std::span(extents).subspan(fetched.items.size(), run.extents)) {
      const size_t at = offset_of(extent.position) - offset_of(run.start);
      const bool intact = at + extent.size <= *count &&
                          verify_record({to + at, extent.size}, extent.position, salt_);
      fetched.items.push_back({extent, intact ? to + at : nullptr});
    }
    to += run.size;
  }
  fetched.bytes.commit(to);
  return fetched;
}

Result<> SegmentReader::scan(Position from, uint32_t end, const Visitor& visit) const {
  auto file = disk_->open(segment_name(segment_of(from)), Disk::Mode::read);
  WAYBILL_TRY(file);
  auto file_size = (*file)->size();
  WAYBILL_TRY(file_size);
  Window window(**file, offset_of(from), std::min<uint64_t>(end, *file_size));
  while (true) {
    auto more = window.cover(record_header_size);
    WAYBILL_TRY(more);
    if (!*more) {
      return {};
    }
    const Position position = position_at(segment_of(from), window.offset());
    const auto size = verify_header(window.bytes().data(), position, salt_);
    auto whole = size ? window.cover(*size) : false;
    WAYBILL_TRY(whole);
    if (!size || !*whole) {
      window.skip(1);
      continue;
    }
    if (const auto record = verify_record(window.bytes().substr(0, *size), position, salt_)) {
      WAYBILL_TRY(visit(*record));
    }
    window.skip(*size);
  }
}

std::string SegmentReader::describe(Position position) const {
  return fmt::format("{}, offset {}", disk_->path(segment_name(segment_of(position))),
                     offset_of(position));
}

}  // namespace waybill::storage
