#include "trace/segment.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "storage/format.hpp"

namespace waybill::trace {
namespace {

using storage::Disk;
using storage::FileHeader;

constexpr size_t name_digits = 10;
constexpr uint32_t contents_number = UINT32_MAX;

Buffer encode(const Contents& contents) {
  Buffer out;
  out.append_varint(contents.chunks.size());
  for (const Contents::Item& item : contents.chunks) {
    out.append_value(item);
  }
  for (const auto& [label, queue] : contents.queues) {
    put_queue(out, label, {queue.id, queue.host, queue.name, queue.stored});
  }
  return out;
}

std::shared_ptr<const Contents> decode_contents(Bytes bytes) {
  auto contents = std::make_shared<Contents>();
  ByteReader reader(bytes);
  for (uint64_t left = reader.varint(); left > 0 && reader.ok(); --left) {
    contents->chunks.push_back(reader.read<Contents::Item>());
  }
  while (!reader.at_end()) {
    QueueName queue;
    const uint32_t label = read_queue(reader, queue);
    contents->queues[label] = std::move(queue);
  }
  return contents;
}

}  // namespace

std::optional<Segment::Name> Segment::Name::parse(Bytes text) {
  const uint32_t number = parse_number<uint32_t>(text.substr(0, name_digits)).value_or(0);
  for (const Stream stream : streams) {
    if (const Name name{stream, number}; name.text() == text) {
      return name;
    }
  }
  return std::nullopt;
}

std::string Segment::Name::text() const {
  return fmt::format("{:0{}}.{}", number, name_digits,
                     stream == Stream::lasting ? "lasting" : "transient");
}

uint64_t Segment::Footer::own_checksum() const {
  static_assert(std::has_unique_object_representations_v<Footer>);
  return storage::checksum({reinterpret_cast<const char*>(this), offsetof(Footer, checksum)});
}

Segment::Segment(Disk& disk, Frames& frames, Name name, uint64_t size)
    : disk_(disk), frames_(frames), name_(name), size_(size) {
  if (size == 0) {
    open_ = std::make_unique<Open>();
  }
}

Result<std::unique_ptr<storage::File>> Segment::open_to_read() const {
  return disk_.open(name_.text(), Disk::Mode::read);
}

Result<> Segment::check_format() const {
  const auto file = open_to_read();
  WAYBILL_TRY(file);
  return check_format(**file);
}

// A torn header is no obstacle, since each chunk has a checksum of its own.
Result<> Segment::check_format(storage::File& file) const {
  std::array<char, FileHeader::size> bytes{};
  WAYBILL_TRY(file.read(0, bytes));
  const auto header = FileHeader::decode({bytes.data(), bytes.size()});
  return header ? storage::check_format(header->format, disk_.path(name_.text())) : Result<>();
}

Result<> Segment::load() {
  if (is_loaded()) {
    return {};
  }
  const auto file = open_to_read();
  WAYBILL_TRY(file);
  WAYBILL_TRY(check_format(**file));
  if (size_ >= FileHeader::size + sizeof(Footer)) {
    std::array<char, sizeof(Footer)> bytes{};
    WAYBILL_TRY((*file)->read(size_ - sizeof(Footer), bytes));
    if (const auto footer = std::bit_cast<Footer>(bytes);
        footer.checksum == footer.own_checksum()) {
      footer_ = footer;
      sealed_ = true;
      return {};
    }
  }
  return salvage(**file);
}

// Nothing is overwritten: what is added goes after whatever the file has.
Result<> Segment::salvage(storage::File& file) {
  auto open = std::make_unique<Open>();
  uint64_t skipped = 0;
  for (uint64_t offset = FileHeader::size; offset < size_;) {
    const auto frame = frames_.read(file, offset, size_);
    if (frame) {
      if (frame->number != contents_number) {
        open->outline.add({frame->number, frame->size, offset}, frame->bytes);
      }
      offset += frame->size;
      continue;
    }
    if (frame.error().code != Errc::damaged) {
      return std::unexpected(frame.error());
    }
    const auto next = frames_.seek(file, offset + 1, size_);
    WAYBILL_TRY(next);
    skipped += *next - std::exchange(offset, *next);
  }
  if (skipped > 0) {
    log_warning("{} has {} bytes that are torn or damaged; the rest of it is kept",
                disk_.path(name_.text()), skipped);
  }
  open->end = size_ < FileHeader::size ? 0 : size_;
  open_ = std::move(open);
  sealed_ = false;
  return {};
}

Result<> Segment::write(uint64_t offset, Bytes bytes) {
  open_->is_synced = false;
  WAYBILL_TRY(open_->file->write(offset, bytes));
  size_ = std::max(size_, offset + bytes.size());
  return {};
}

Result<> Segment::open_to_write() {
  if (!open_->file) {
    auto file = disk_.open(name_.text(), Disk::Mode::write);
    WAYBILL_TRY(file);
    open_->file = std::move(*file);
  }
  if (open_->end == 0) {
    WAYBILL_TRY(write(0, FileHeader{.segment = storage::SegmentId{name_.number}}.encode()));
    open_->end = FileHeader::size;
  }
  return {};
}

Result<> Segment::append(const Chunk& chunk) {
  WAYBILL_TRY(load());
  if (sealed_) {
    return {};
  }
  WAYBILL_TRY(open_to_write());
  const Bytes frame = frames_.pack(chunk.place.chunk, chunk.bytes);
  const Contents::Item* known = open_->outline.contents->find(chunk.place.chunk);
  // The same bytes in the same place, so that repeated failures do not fill the disk.
  if (known != nullptr && known->size == frame.size()) {
    return write(known->offset, frame);
  }
  WAYBILL_TRY(write(open_->end, frame));
  open_->outline.add({chunk.place.chunk, static_cast<uint32_t>(frame.size()), open_->end},
                     chunk.bytes);
  open_->end += frame.size();
  return {};
}

Result<> Segment::sync() {
  if (!open_ || !open_->file || open_->is_synced) {
    return {};
  }
  WAYBILL_TRY(open_->file->sync());
  if (!open_->name_is_synced) {
    WAYBILL_TRY(disk_.sync_directory());
  }
  open_->is_synced = open_->name_is_synced = true;
  return {};
}

// The footer follows a sync, so it vouches for all before it. If it is lost, this is done again.
Result<> Segment::seal() {
  if (!open_) {
    return {};
  }
  WAYBILL_TRY(open_to_write());
  const Outline& outline = open_->outline;
  Footer footer{.summary = outline.summary};
  const auto& chunks = outline.contents->chunks;
  if (!chunks.empty() && chunks.back().number >= chunks.size()) {
    footer.summary.complete_from =
        std::max(footer.summary.complete_from, footer.summary.ids.last + 1);
  }
  const auto index_end = footer.index.write(*open_->file, open_->end, outline);
  WAYBILL_TRY(index_end);
  footer.contents_offset = *index_end;
  footer.checksum = footer.own_checksum();
  const Bytes frame = frames_.pack(contents_number, encode(*outline.contents).view());
  WAYBILL_TRY(write(footer.contents_offset, frame));
  WAYBILL_TRY(sync());
  // A write that failed may have left the file longer.
  const auto size = open_->file->size();
  WAYBILL_TRY(size);
  const uint64_t end = std::max(*size, footer.contents_offset + frame.size() + sizeof footer);
  WAYBILL_TRY(write(end - sizeof footer, {reinterpret_cast<const char*>(&footer), sizeof footer}));
  footer_ = footer;
  sealed_ = true;
  open_.reset();
  return {};
}

Result<std::shared_ptr<const Contents>> Segment::contents() {
  if (!open_) {
    const auto file = open_to_read();
    WAYBILL_TRY(file);
    const auto frame = frames_.read(**file, footer_.contents_offset, size_);
    if (frame) {
      return decode_contents(frame->bytes);
    }
    if (frame.error().code != Errc::damaged) {
      return std::unexpected(frame.error());
    }
    WAYBILL_TRY(salvage(**file));
  }
  return open_->outline.contents;
}

Result<> Segment::look_up(const Hashes& wanted, std::vector<uint32_t>& chunks) const {
  if (open_) {
    open_->outline.look_up(wanted, chunks);
    return {};
  }
  const auto file = open_to_read();
  WAYBILL_TRY(file);
  return footer_.index.look_up(**file, wanted, chunks);
}

Result<Bytes> Segment::read(const Contents::Item& item) const {
  const auto file = open_to_read();
  WAYBILL_TRY(file);
  const auto frame = frames_.read(**file, item.offset, item.offset + item.size);
  WAYBILL_TRY(frame);
  return frame->bytes;
}

void Segment::complain(const Error& error) {
  if (!std::exchange(complained_, true)) {
    log_error("journeys may lack events that are in {}: {}", disk_.path(name_.text()), error.text);
  }
}

}  // namespace waybill::trace
