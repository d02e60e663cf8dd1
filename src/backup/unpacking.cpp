#include "backup/unpacking.hpp"

#include <fcntl.h>

#include "backup/documents.hpp"
#include "files/folder.hpp"
#include "storage/restoring.hpp"

namespace waybill::backup {
namespace {

namespace fs = std::filesystem;

constexpr size_t documents_a_commit = 4 * mib;

// Enough for a hundred crashes, each of which skips too, and for 250,000 messages a second. It
// grows with the backup's age, so a second restore also passes the ids that the first went on to
// use. A cluster's journal has 2^46.
uint64_t ids_to_skip(Duration age) {
  const uint64_t seconds = std::clamp<int64_t>(age / 1s, 0, 1 << 24);
  return (uint64_t{1} << 37) + (seconds << 18);
}

Result<> make_way(const fs::path& folder) {
  if (std::error_code unknown; folder.empty() || fs::exists(folder, unknown)) {
    return {};
  }
  WAYBILL_TRY(make_way(folder.parent_path()));
  return files::make_folder(folder);
}

Result<> sync_one(const fs::path& path) {
  const auto opened = storage::Descriptor::open(path, O_RDONLY);
  WAYBILL_TRY(opened);
  return opened->sync();
}

}  // namespace

Result<> unpack(const ArchiveReader& archive, Destination& destination, Time now) {
  std::string documents;
  WAYBILL_TRY(archive.read([&](const Entry& entry, uint64_t offset, Bytes bytes) -> Result<> {
    if (entry.area != Entry::Area::documents) {
      return destination.write(entry, offset, bytes);
    }
    documents += bytes;
    const bool is_last = offset + bytes.size() == entry.size;
    if (is_last || documents.size() >= documents_a_commit) {
      WAYBILL_TRY(destination.commit(entry.journal, take_changes(documents)));
    }
    return is_last && !documents.empty()
               ? fail(Errc::damaged, "the backup is damaged: its definitions end too soon")
               : Result<>();
  }));
  const Description& description = archive.description();
  const std::string skipped = std::to_string(ids_to_skip(now - description.taken));
  for (unsigned journal = 0; journal < std::max(description.journals, 1U); ++journal) {
    WAYBILL_TRY(destination.commit(journal, {{storage::skipped_ids_kind, "", skipped}}));
  }
  return {};
}

Result<> FileWriter::write(const fs::path& path, uint64_t offset, Bytes bytes) {
  constexpr uint64_t stride = 4 * mib;
  if (offset == 0) {
    WAYBILL_TRY(make_way(path.parent_path()));
    auto made = storage::Descriptor::open(path, O_WRONLY | O_CREAT | O_EXCL);
    WAYBILL_TRY(made);
    file_.emplace(std::move(*made));
  }
  WAYBILL_TRY(file_.value().write(offset, bytes));
  // The disk works while the rest is copied. It is only a hint, and the sync reports any failure.
  if ((offset + bytes.size()) % stride == 0 || bytes.size() < 256 * kib) {
    ::sync_file_range(file_.value().number(), 0, 0, SYNC_FILE_RANGE_WRITE);
  }
  return {};
}

Result<> FileWriter::sync_all(const fs::path& folder) {
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error); !error && at != end(at);
       at.increment(error)) {
    WAYBILL_TRY(sync_one(at->path()));
  }
  return error ? fail(Errc::io, "cannot list {}: {}", folder.string(), error.message())
               : sync_one(folder);
}

}  // namespace waybill::backup
