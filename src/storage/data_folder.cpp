#include "storage/data_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "storage/format.hpp"
#include "storage/restoring.hpp"

namespace waybill::storage {
namespace {

namespace fs = std::filesystem;

constexpr const char* catalog_name = "catalog.db";
constexpr const char* journal_name = "journal";
constexpr const char* trace_name = "trace";

// Each new folder's name is synced: a confirm is worth nothing if the way to the file is lost.
Result<> make_folders(const fs::path& path) {
  std::error_code unknown;
  if (fs::exists(path, unknown)) {
    return {};
  }
  WAYBILL_TRY(make_folders(path.parent_path()));
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) {
    return system_failure("create", path);
  }
  auto parent = Descriptor::open(path.parent_path(), O_RDONLY | O_DIRECTORY);
  WAYBILL_TRY(parent);
  return parent->sync();
}

Result<std::unique_ptr<Disk>> make_disk(const fs::path& path) {
  WAYBILL_TRY(make_folders(fs::absolute(path)));
  return open_disk(path);
}

}  // namespace

Result<> DataFolder::make(const fs::path& path) {
  return make_folders(fs::absolute(path));
}

Result<Descriptor> DataFolder::lock(const fs::path& path) {
  auto lock = Descriptor::open(path, O_RDONLY | O_DIRECTORY);
  WAYBILL_TRY(lock);
  if (::flock(lock->number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) {
      return fail(Errc::resource_locked, "the data folder {} is in use by another Waybill process",
                  path.string());
    }
    return system_failure("lock", path);
  }
  return lock;
}

Result<DataFolder> DataFolder::open(const fs::path& path, IfMissing if_missing) {
  std::error_code unknown;
  if (fs::exists(path / restoring_name, unknown)) {
    return fail(Errc::precondition_failed,
                "a restore into {} has not finished: wait for it, or run `waybill restore` again",
                path.string());
  }
  const bool has_catalog = fs::exists(path / catalog_name, unknown);
  if (!has_catalog && fs::exists(path / journal_name / manifest_name, unknown)) {
    return fail(Errc::damaged, "{} is missing, and the journal cannot be read without it",
                (path / catalog_name).string());
  }
  if (!has_catalog && if_missing == IfMissing::fail) {
    return fail(Errc::not_found, "{} is not a Waybill data folder", path.string());
  }
  WAYBILL_TRY(make(path));
  auto locked = lock(path);
  WAYBILL_TRY(locked);

  DataFolder folder(std::move(*locked));
  WAYBILL_TRY(Descriptor::open(path / catalog_name, O_RDWR | O_CREAT));  // sets who may read it
  auto catalog = open_catalog(path / catalog_name);
  WAYBILL_TRY(catalog);
  auto journal = make_disk(path / journal_name);
  WAYBILL_TRY(journal);
  folder.catalog_ = std::move(*catalog);
  folder.journal_ = std::move(*journal);
  return folder;
}

Result<std::unique_ptr<Disk>> DataFolder::open_trace() const {
  return make_disk(path() / trace_name);
}

Result<> DataFolder::write_file(const std::string& name, Bytes content) const {
  std::error_code absent;
  fs::remove(path() / name, absent);
  auto file = Descriptor::open(path() / name, O_WRONLY | O_CREAT | O_EXCL);
  WAYBILL_TRY(file);
  WAYBILL_TRY(file->write(0, content));
  WAYBILL_TRY(file->sync());
  return lock_.sync();
}

}  // namespace waybill::storage
