#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backup/archive.hpp"
#include "backup/archive_format.hpp"
#include "engine/home.hpp"

namespace waybill::backup {
namespace {

class Blocks {
 public:
  Blocks(const storage::Descriptor& file, uint64_t offset, uint64_t chain)
      : file_(file), offset_(offset), chain_(chain) {}

  uint64_t offset() const { return offset_; }
  uint64_t chain() const { return chain_; }

  // Valid until the next call.
  Result<Bytes> next(size_t size) {
    const size_t stored = size + format::check_size;
    const ssize_t count =
        ::pread(file_.number(), buffer_.data(), stored, static_cast<off_t>(offset_));
    if (count < 0) {
      return storage::system_failure("read", file_.path());
    }
    const Bytes block(buffer_.data(), size);
    chain_ = format::chained(chain_, block);
    if (std::cmp_not_equal(count, stored) || load<uint64_t>(&buffer_[size]) != chain_) {
      return fail(Errc::damaged, "{} is damaged: the {} bytes at offset {} fail their checksum",
                  file_.path().string(), stored, offset_);
    }
    offset_ += stored;
    return block;
  }

 private:
  const storage::Descriptor& file_;
  uint64_t offset_;
  uint64_t chain_;
  std::string buffer_ = std::string(format::block_size + format::check_size, '\0');
};

Result<uint64_t> size_if_backup(const storage::Descriptor& file) {
  const std::string name = file.path().string();
  struct stat status{};
  if (::fstat(file.number(), &status) != 0) {
    return storage::system_failure("examine", file.path());
  }
  if (!S_ISREG(status.st_mode)) {
    return fail(Errc::malformed, "{} is not a plain file, and a backup has to be read twice", name);
  }
  std::array<char, format::magic.size()> start{};
  const ssize_t count = ::pread(file.number(), start.data(), start.size(), 0);
  if (count < 0) {
    return storage::system_failure("read", file.path());
  }
  if (!format::magic.starts_with(Bytes(start.data(), count))) {
    return fail(Errc::malformed, "{} is not a Waybill backup", name);
  }
  if (std::cmp_less(status.st_size, format::header_size + format::check_size)) {
    return fail(Errc::damaged, "{} is cut short: it has only {} bytes", name, status.st_size);
  }
  return status.st_size;
}

Result<Entry> entry_in(Bytes head, const Description& description, const std::string& file) {
  ByteReader fields(head);
  Entry entry{.area = fields.read<Entry::Area>(), .journal = fields.read<uint8_t>()};
  entry.size = fields.read<uint64_t>();
  const Bytes name = fields.bytes(format::name_size);
  entry.name = name.substr(0, name.find('\0'));
  if (entry.area > Entry::Area::contents || entry.journal >= std::max(description.journals, 1U) ||
      !format::is_plain(entry.name)) {
    return fail(Errc::damaged, "{} is damaged: its entry '{}' has no place in a broker's data",
                file, entry.name);
  }
  return entry;
}

}  // namespace

Result<ArchiveReader> ArchiveReader::open(const std::filesystem::path& path) {
  // A pipe with no writer must not hang it.
  auto file = storage::Descriptor::open(path, O_RDONLY | O_NONBLOCK);
  WAYBILL_TRY(file);
  const auto size = size_if_backup(*file);
  WAYBILL_TRY(size);
  Blocks blocks(*file, 0, 0);
  const auto header = blocks.next(format::header_size);
  WAYBILL_TRY(header);
  ByteReader fields(header->substr(format::magic.size()));
  if (const auto version = fields.read<uint32_t>(); version > format::version) {
    return fail(Errc::not_implemented,
                "{} is a backup of format {}, but this Waybill reads formats up to {}: use the "
                "newer release that wrote it",
                path.string(), version, format::version);
  }
  WAYBILL_TRY(storage::check_format(fields.read<uint32_t>(), "the data in " + path.string()));
  Description description{.size = fields.read<uint64_t>()};
  description.taken = Time(Duration(fields.read<int64_t>()));
  const auto journals = fields.read<uint64_t>();
  description.journals = journals;
  description.last_run = fields.read<uint64_t>();
  if (*size != description.size) {
    return fail(Errc::damaged, "{} is {}: it has {} bytes, but was written with {}", path.string(),
                *size < description.size ? "cut short" : "damaged", *size, description.size);
  }
  if (journals > engine::most_homes) {
    return fail(Errc::damaged, "{} is damaged: no cluster has {} journals", path.string(),
                journals);
  }
  return ArchiveReader(std::move(*file), description, blocks.chain());
}

Result<> ArchiveReader::read(const Visitor& visit) const {
  Blocks blocks(file_, format::header_size + format::check_size, chain_);
  while (blocks.offset() < description_.size) {
    const auto head = blocks.next(format::head_size);
    WAYBILL_TRY(head);
    const auto entry = entry_in(*head, description_, file_.path().string());
    WAYBILL_TRY(entry);
    WAYBILL_TRY(entry->size == 0 ? visit(*entry, 0, {}) : Result<>());
    for (uint64_t offset = 0; offset < entry->size; offset += format::block_size) {
      const auto block = blocks.next(std::min<uint64_t>(format::block_size, entry->size - offset));
      WAYBILL_TRY(block);
      WAYBILL_TRY(visit(*entry, offset, *block));
    }
  }
  return {};
}

Result<> ArchiveReader::verify() const {
  bool has_catalog = false;
  WAYBILL_TRY(read([&](const Entry& entry, uint64_t /*offset*/, Bytes /*block*/) {
    has_catalog |= entry.area == Entry::Area::documents;
    return Result<>();
  }));
  return has_catalog
             ? Result<>()
             : fail(Errc::damaged, "{} is damaged: it has no definitions", file_.path().string());
}

}  // namespace waybill::backup
