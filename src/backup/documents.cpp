#include "backup/documents.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/buffer.hpp"
#include "base/random.hpp"

namespace waybill::backup {
namespace {

// In place of a body's size.
constexpr uint32_t removal = UINT32_MAX;
constexpr size_t sizes_size = 3 * sizeof(uint32_t);

}  // namespace

Result<storage::Descriptor> make_scratch_file(const std::filesystem::path& folder) {
  // Not every file system has O_TMPFILE.
  auto file =
      storage::Descriptor::open(folder / (".backup-" + random_uuid()), O_RDWR | O_CREAT | O_EXCL);
  if (file && ::unlink(file->path().c_str()) != 0) {
    return storage::system_failure("delete", file->path());
  }
  return file;
}

Result<> DocumentFile::commit(std::span<const Change> changes) {
  Buffer out;
  for (const auto& [kind, key, body] : changes) {
    out.append_value(static_cast<uint32_t>(kind.size()));
    out.append_value(static_cast<uint32_t>(key.size()));
    out.append_value(body ? static_cast<uint32_t>(body->size()) : removal);
    out.append(kind);
    out.append(key);
    out.append(body ? Bytes(*body) : "");
  }
  return written_ = written_ ? append(out.view()) : written_;
}

Result<> DocumentFile::append(Bytes bytes) {
  if (!file_) {
    auto file = make_scratch_file(folder_);
    WAYBILL_TRY(file);
    file_.emplace(std::move(*file));
  }
  return file_->write(std::exchange(size_, size_ + bytes.size()), bytes);
}

Result<std::vector<storage::Disk::Listed>> DocumentFile::list() {
  WAYBILL_TRY(verify());
  return std::vector<storage::Disk::Listed>(size_ > 0 ? 1 : 0, {name_, size_});
}

Result<> DocumentFile::read(const storage::Disk::Listed& /*file*/, uint64_t offset,
                            std::span<char> into) {
  const storage::Descriptor& file = file_.value();
  const ssize_t count =
      ::pread(file.number(), into.data(), into.size(), static_cast<off_t>(offset));
  return std::cmp_equal(count, into.size()) ? Result<>()
                                            : storage::system_failure("read", file.path());
}

std::vector<storage::Catalog::Change> take_changes(std::string& bytes) {
  std::vector<storage::Catalog::Change> changes;
  Bytes rest = bytes;
  while (rest.size() >= sizes_size) {
    ByteReader fields(rest);
    const uint64_t kind = fields.read<uint32_t>();
    const uint64_t key = fields.read<uint32_t>();
    const auto body = fields.read<uint32_t>();
    const uint64_t size = sizes_size + kind + key + (body == removal ? 0 : body);
    if (size > rest.size()) {
      break;
    }
    changes.push_back({std::string(fields.bytes(kind)), std::string(fields.bytes(key))});
    if (body != removal) {
      changes.back().body = fields.bytes(body);
    }
    rest.remove_prefix(size);
  }
  bytes.erase(0, bytes.size() - rest.size());
  return changes;
}

}  // namespace waybill::backup
