#include "backup/restoring.hpp"
#include "backup/unpacking.hpp"
#include "files/folder.hpp"

namespace waybill::backup {
namespace {

class Journals final : public Destination {
 public:
  Journals(postgres::Filling& filling, std::filesystem::path contents)
      : filling_(filling), contents_(std::move(contents)) {}

  Result<> write(const Entry& entry, uint64_t offset, Bytes bytes) override {
    if (entry.area == Entry::Area::contents) {
      return write_content(entry, offset, bytes);
    }
    if (offset == 0) {
      postgres::JournalStore& store = filling_.journal(entry.journal);
      storage::Disk& disk = entry.area == Entry::Area::journal ? store.journal() : store.trace();
      if (entry.area == Entry::Area::journal && !postgres::is_lasting(entry.name)) {
        return fail(Errc::damaged, "the backup is damaged: no journal has '{}'", entry.name);
      }
      auto opened = disk.open(entry.name, storage::Disk::Mode::write);
      WAYBILL_TRY(opened);
      file_ = std::move(*opened);
    }
    WAYBILL_TRY(file_->write(offset, bytes));
    if (offset + bytes.size() < entry.size) {
      return {};
    }
    // Otherwise each journal would keep megabytes in memory until the end.
    file_.reset();
    return filling_.journal(entry.journal).journal().sync_directory();
  }

  Result<> commit(unsigned journal, std::vector<storage::Catalog::Change> changes) override {
    return filling_.journal(journal).catalog().commit(changes);
  }

  uint64_t left_out = 0;
  bool has_contents = false;

 private:
  Result<> write_content(const Entry& entry, uint64_t offset, Bytes bytes) {
    if (contents_.empty()) {
      left_out += offset == 0 ? 1 : 0;
      return {};
    }
    has_contents = true;
    const std::filesystem::path place = contents_ / files::place_of_content(entry.name);
    if (std::error_code absent; offset == 0) {
      std::filesystem::remove(place, absent);  // a tag always names the same bytes
    }
    return writer_.write(place, offset, bytes);
  }

  postgres::Filling& filling_;
  const std::filesystem::path contents_;
  std::unique_ptr<storage::File> file_;
  FileWriter writer_;
};

}  // namespace

Result<uint64_t> restore_cluster(const ArchiveReader& archive, const postgres::Import& order,
                                 const std::filesystem::path& data_folder, Time now) {
  std::filesystem::path contents;
  std::optional<storage::Descriptor> lock;
  if (!data_folder.empty()) {
    WAYBILL_TRY(storage::DataFolder::make(data_folder));
    auto locked = storage::DataFolder::lock(data_folder);
    WAYBILL_TRY(locked);
    lock.emplace(std::move(*locked));
    contents = data_folder / files::folder_name / files::cluster_folder_name;
  }
  const Description& description = archive.description();
  postgres::Filling filling(order);
  WAYBILL_TRY(filling.begin(description.journals, description.last_run));
  Journals journals(filling, contents);
  WAYBILL_TRY(unpack(archive, journals, now));
  WAYBILL_TRY(journals.has_contents ? FileWriter::sync_all(contents) : Result<>());
  WAYBILL_TRY(filling.finish());
  return journals.left_out;
}

}  // namespace waybill::backup
