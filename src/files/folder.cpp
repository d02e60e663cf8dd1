#include "files/folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/log.hpp"
#include "base/random.hpp"

namespace waybill::files {
namespace {

namespace fs = std::filesystem;
using storage::Descriptor;
using storage::system_failure;

// Each slow download has one in memory.
constexpr uint64_t piece_size = 128 * kib;
constexpr uint64_t stride = 4 * mib;

// Otherwise the last sync has gigabytes to write, and the journal's syncs wait behind it.
Result<> write_behind(const Descriptor& content, uint64_t end) {
  const auto start = static_cast<off_t>(end - stride);
  const bool has_failed =
      ::sync_file_range(content.number(), start, stride, SYNC_FILE_RANGE_WRITE) != 0 ||
      (start > 0 && ::sync_file_range(content.number(), start - static_cast<off_t>(stride), stride,
                                      SYNC_FILE_RANGE_WAIT_BEFORE) != 0);
  // An error that this call reports, the last sync does not report again.
  return has_failed && errno != ENOSYS ? system_failure("write", content.path()) : Result<>();
}

class FrozenContents final : public storage::FrozenFiles {
 public:
  using Listed = storage::Disk::Listed;

  FrozenContents(fs::path folder, std::vector<Listed> contents, std::shared_ptr<void> frost)
      : folder_(std::move(folder)), contents_(std::move(contents)), frost_(std::move(frost)) {}

  // One that is lost already must not stand in the way of every backup.
  Result<std::vector<Listed>> list() override {
    std::erase_if(contents_, [&](const Listed& content) {
      const auto opened = open(content.name);
      const bool is_lost = !opened && opened.error().code == Errc::not_found;
      if (is_lost) {
        log_warning("the backup lacks a file's content: {}", opened.error().text);
      }
      return is_lost;
    });
    return std::move(contents_);
  }

  Result<> read(const Listed& content, uint64_t offset, std::span<char> into) override {
    const auto opened = open(content.name);
    WAYBILL_TRY(opened);
    for (size_t done = 0; done < into.size();) {
      const auto piece = read_piece(*opened, offset + done, into.size() - done);
      WAYBILL_TRY(piece);
      done += piece->copy(&into[done], piece->size());
    }
    return {};
  }

 private:
  // The worker may be moving it to limbo, or back.
  Result<Descriptor> open(const std::string& tag) const {
    const fs::path place = folder_ / place_of_content(tag);
    for (const fs::path& path : {place, folder_ / "limbo" / tag}) {
      if (auto content = Descriptor::open(path, O_RDONLY);
          content || content.error().code != Errc::not_found) {
        return content;
      }
    }
    return Descriptor::open(place, O_RDONLY);
  }

  const fs::path folder_;
  std::vector<Listed> contents_;
  const std::shared_ptr<void> frost_;
};

}  // namespace

fs::path place_of_content(Bytes tag) {
  return fs::path("contents") / tag.substr(0, 2) / tag;
}

Result<> sync_folder(const fs::path& path) {
  const auto folder = Descriptor::open(path, O_RDONLY | O_DIRECTORY);
  WAYBILL_TRY(folder);
  return folder->sync();
}

Result<> make_folder(const fs::path& path) {
  if (::mkdir(path.c_str(), 0700) == 0) {
    return sync_folder(path.parent_path());
  }
  return errno == EEXIST ? Result<>() : system_failure("make", path);
}

Result<std::string> read_piece(const Descriptor& content, uint64_t offset, uint64_t rest) {
  std::string piece(std::min(rest, piece_size), '\0');
  const ssize_t count =
      ::pread(content.number(), piece.data(), piece.size(), static_cast<off_t>(offset));
  if (count < 0) {
    return system_failure("read", content.path());
  }
  if (count == 0) {
    return fail(Errc::damaged, "{} is shorter than when it was stored", content.path().string());
  }
  piece.resize(count);
  return piece;
}

Result<std::unique_ptr<Folder>> Folder::open(const fs::path& path, uint64_t reserve,
                                             storage::Catalog* catalog) {
  for (const fs::path& folder : {path, path / "limbo", path / "contents"}) {
    WAYBILL_TRY(make_folder(folder));
  }
  auto index = Index::open(path / index_name, catalog);
  WAYBILL_TRY(index);
  auto folder = std::make_unique<Folder>(path, reserve, std::move(*index));
  std::error_code error;
  for (fs::directory_iterator at(folder->limbo(), error); !error && at != fs::directory_iterator();
       at.increment(error)) {
    folder->settle_or_warn(at->path().filename());
  }
  if (error) {
    return fail(Errc::io, "cannot list {}: {}", folder->limbo().string(), error.message());
  }
  return folder;
}

Result<std::unique_ptr<Folder>> Folder::open_in_cluster(const fs::path& path, uint64_t reserve,
                                                        storage::Catalog& catalog) {
  const fs::path own = path / cluster_folder_name;
  WAYBILL_TRY(make_folder(path));
  for (const char* ending : {"-wal", ""}) {
    const fs::path file = own / fmt::format("{}{}", index_name, ending);
    if (::unlink(file.c_str()) != 0 && errno != ENOENT) {
      return system_failure("delete", file);
    }
  }
  return open(own, reserve, &catalog);
}

Result<> check_room(const fs::path& path, uint64_t reserve, uint64_t size) {
  struct statvfs space{};
  if (::statvfs(path.c_str(), &space) != 0) {
    return system_failure("measure", path);
  }
  const uint64_t free = uint64_t{space.f_bavail} * space.f_frsize;
  if (free < reserve || free - reserve < size) {
    return fail(ErrorCode::disk_full, "the disk has no room for the file");
  }
  return {};
}

Result<Draft> Folder::begin(uint64_t expected_size, bool is_to_stay) {
  WAYBILL_TRY(check_room(expected_size));
  std::string tag = random_uuid();
  auto content = Descriptor::open(limbo() / tag, O_RDWR | O_CREAT | O_EXCL);
  WAYBILL_TRY(content);
  return Draft{std::move(tag), std::move(*content), is_to_stay};
}

Result<> Folder::append(Draft& draft, Bytes piece) {
  WAYBILL_TRY(check_room(piece.size()));
  return files::append(draft, piece);
}

Result<> append(Draft& draft, Bytes piece) {
  WAYBILL_TRY(draft.descriptor.write(draft.size, piece));
  const uint64_t strides = draft.size / stride;
  draft.size += piece.size();
  if (draft.is_to_stay && draft.size / stride > strides) {
    return write_behind(draft.descriptor, draft.size / stride * stride);
  }
  return {};
}

Result<File> Folder::keep(Draft draft, const Index::Put& how, File file) {
  file.tag = draft.tag;
  file.size = draft.size;
  const auto before = index_.find(how.space, {.key = file.key});
  auto stored = [&]() -> Result<File> {
    WAYBILL_TRY(before);
    WAYBILL_TRY(draft.descriptor.sync_data());
    WAYBILL_TRY(move_to_limbo(*before));
    return index_.put(how, std::move(file));
  }();
  if (before && *before) {
    settle_or_warn((*before)->tag);
  }
  // After a failed sync, only the next start can tell whether the index has it.
  if (stored || stored.error().code != Errc::sync_failed) {
    settle_or_warn(draft.tag);
  }
  return stored;
}

Result<> Folder::discard(Draft draft) {
  return ::unlink(draft.descriptor.path().c_str()) == 0
             ? Result<>()
             : system_failure("delete", draft.descriptor.path());
}

Result<Descriptor> Folder::open_content(const File& file) const {
  auto content = Descriptor::open(place_of(file.tag), O_RDONLY);
  if (content) {
    return content;
  }
  auto unsettled = Descriptor::open(limbo() / file.tag, O_RDONLY);
  return unsettled ? std::move(unsettled) : std::move(content);
}

Result<> Folder::remove(Bytes space, const File& file) {
  auto removed = move_to_limbo(file);
  if (removed) {
    removed = index_.remove(space, file);
  }
  settle_or_warn(file.tag);
  return removed;
}

Result<std::shared_ptr<storage::FrozenFiles>> Folder::freeze() {
  auto contents = index_.local_contents();
  WAYBILL_TRY(contents);
  std::shared_ptr<void> frost = frost_.lock();
  frost_ = frost = frost ? frost : std::make_shared<bool>();
  return std::make_shared<FrozenContents>(path_, std::move(*contents), std::move(frost));
}

void Folder::thaw() {
  if (frost_.expired()) {
    for (const std::string& tag : std::exchange(kept_, {})) {
      settle_or_warn(tag);
    }
  }
}

// The sync covers a draft's name too.
Result<> Folder::move_to_limbo(const std::optional<File>& file) {
  if (file && ::rename(place_of(file->tag).c_str(), (limbo() / file->tag).c_str()) != 0 &&
      errno != ENOENT) {
    return system_failure("move", place_of(file->tag));
  }
  return sync_folder(limbo());
}

Result<> Folder::settle(const std::string& tag) {
  const auto is_wanted = index_.has_tag(tag);
  WAYBILL_TRY(is_wanted);
  if (!*is_wanted && !frost_.expired()) {
    kept_.push_back(tag);
    return {};
  }
  const fs::path from = limbo() / tag;
  if (*is_wanted) {
    WAYBILL_TRY(make_folder(place_of(tag).parent_path()));
  }
  const int outcome =
      *is_wanted ? ::rename(from.c_str(), place_of(tag).c_str()) : ::unlink(from.c_str());
  return outcome == 0 || errno == ENOENT ? Result<>()
                                         : system_failure(*is_wanted ? "move" : "delete", from);
}

// A content can be read in limbo too.
void Folder::settle_or_warn(const std::string& tag) {
  if (const auto settled = settle(tag); !settled) {
    log_warning("{}; the next start tries again", settled.error().text);
  }
}

}  // namespace waybill::files
