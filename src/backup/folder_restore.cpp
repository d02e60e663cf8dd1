#include <fcntl.h>

#include "backup/restoring.hpp"
#include "backup/taking.hpp"
#include "backup/unpacking.hpp"
#include "base/quantities.hpp"
#include "files/mirror.hpp"
#include "storage/restoring.hpp"

namespace waybill::backup {
namespace {

using std::filesystem::path;
using storage::DataFolder;

constexpr const char* index_documents_name = "file-index.db";

// Each journal is a data folder of its own.
class Folders final : public Destination {
 public:
  explicit Folders(const FolderRestore& restore) : restore_(restore) {}

  Result<> write(const Entry& entry, uint64_t offset, Bytes bytes) override {
    const path folder = restore_.gathered(entry.journal);
    if (entry.area == Entry::Area::contents) {
      return writer_.write(folder / files::folder_name / files::place_of_content(entry.name),
                           offset, bytes);
    }
    WAYBILL_TRY(catalog_of(entry.journal));
    return writer_.write(
        folder / (entry.area == Entry::Area::journal ? "journal" : "trace") / entry.name, offset,
        bytes);
  }

  Result<> commit(unsigned journal, std::vector<storage::Catalog::Change> changes) override {
    const auto catalog = catalog_of(journal);
    WAYBILL_TRY(catalog);
    const auto of_files = std::ranges::stable_partition(
        changes, [](const auto& change) { return change.kind != files::mirror::kind; });
    if (!of_files.empty() && !index_documents_) {
      auto opened = storage::open_catalog(restore_.gathered(0) / index_documents_name);
      WAYBILL_TRY(opened);
      index_documents_ = std::move(*opened);
    }
    WAYBILL_TRY(of_files.empty() ? Result<>() : index_documents_->commit(of_files));
    return (*catalog)->commit({changes.begin(), of_files.begin()});
  }

  Result<> build_index_of_files() {
    const path folder = restore_.gathered(0) / files::folder_name;
    if (index_documents_) {
      WAYBILL_TRY(files::make_folder(folder));
      WAYBILL_TRY(files::Index::open(folder / files::index_name, index_documents_.get()));
    }
    return {};
  }

 private:
  Result<storage::Catalog*> catalog_of(unsigned journal) {
    if (!folders_.contains(journal)) {
      auto made = DataFolder::open(restore_.gathered(journal), DataFolder::IfMissing::create);
      WAYBILL_TRY(made);
      folders_.emplace(journal, std::move(*made));
    }
    return &folders_.at(journal).catalog();
  }

  const FolderRestore& restore_;
  std::map<unsigned, DataFolder> folders_;
  std::unique_ptr<storage::CatalogFile> index_documents_;
  FileWriter writer_;
};

Result<> move_all(const std::vector<std::string>& names, const path& from, const path& to) {
  for (const std::string& name : names) {
    if (::rename((from / name).c_str(), (to / name).c_str()) != 0) {
      return storage::system_failure("move", from / name);
    }
  }
  WAYBILL_TRY(files::sync_folder(to));
  return files::sync_folder(from);
}

Result<> clear_away(const path& folder) {
  std::error_code error;
  std::filesystem::remove_all(folder, error);
  return error ? fail(Errc::io, "cannot delete {}: {}", folder.string(), error.message())
               : Result<>();
}

}  // namespace

FolderRestore::~FolderRestore() {
  if (is_gathering_) {
    std::ignore = clear_away(staging());
  }
}

path FolderRestore::staging() const {
  return folder_ / storage::restoring_name;
}

path FolderRestore::gathered(unsigned journal) const {
  return staging() / std::to_string(journal);
}

std::vector<std::string> FolderRestore::data_in(const path& folder) const {
  std::vector<std::string> names{"journal", "trace", files::folder_name, "catalog.db-wal",
                                 "catalog.db"};
  std::erase_if(names, [&](const std::string& name) {
    std::error_code unknown;
    return !std::filesystem::exists(std::filesystem::symlink_status(folder / name, unknown));
  });
  return names;
}

Result<> FolderRestore::check() {
  if (std::error_code unknown; !lock_ && std::filesystem::exists(folder_, unknown)) {
    auto lock = DataFolder::lock(folder_);
    WAYBILL_TRY(lock);
    lock_.emplace(std::move(*lock));
  }
  if (!may_replace_ && !data_in(folder_).empty()) {
    return fail(Errc::precondition_failed,
                "{} has a broker's data. Restore into another folder, or give --replace, which "
                "moves that data aside",
                folder_.string());
  }
  return {};
}

Result<> FolderRestore::gather(const ArchiveReader& archive, Time now) {
  WAYBILL_TRY(DataFolder::make(folder_));
  WAYBILL_TRY(check());
  // What an earlier try has left goes, but its mark stays: the folder may have half of that.
  std::error_code unknown;
  is_gathering_ = !std::filesystem::exists(staging(), unknown);
  for (unsigned journal = 0; journal < engine::most_homes; ++journal) {
    WAYBILL_TRY(clear_away(gathered(journal)));
  }
  const uint64_t needed = archive.description().size;
  if (const uint64_t free = std::filesystem::space(folder_, unknown).available; free < needed) {
    return fail(Errc::no_space, "the backup needs {}, and {} has only {} free", format_size(needed),
                folder_.string(), format_size(free));
  }
  Folders folders(*this);
  WAYBILL_TRY(unpack(archive, folders, now));
  return folders.build_index_of_files();
}

Result<std::optional<path>> FolderRestore::finish(Time now) {
  WAYBILL_TRY(FileWriter::sync_all(gathered(0)));
  std::optional<path> aside;
  const std::vector<std::string> old = data_in(folder_);
  if (!old.empty()) {
    aside = folder_ / ("replaced-" + stamp_of(now));
    for (std::error_code unknown; std::filesystem::exists(*aside, unknown);) {
      *aside += "-again";
    }
    WAYBILL_TRY(files::make_folder(*aside));
  }
  // From here on a failure leaves the mark, so that no broker starts on a mixture.
  is_gathering_ = false;
  WAYBILL_TRY(aside ? move_all(old, folder_, *aside) : Result<>());
  WAYBILL_TRY(move_all(data_in(gathered(0)), gathered(0), folder_));
  WAYBILL_TRY(clear_away(staging()));
  WAYBILL_TRY(files::sync_folder(folder_));
  return aside;
}

}  // namespace waybill::backup
