// The files and documents of one journal. Changes gather in memory, like those in a disk's cache,
// until anyone's commit() takes them all as one batch. Calls block. Any thread.
#pragma once

#include <mutex>

#include "postgres/tenure.hpp"
#include "storage/catalog.hpp"
#include "storage/disk.hpp"

namespace waybill::postgres {

class Volume {
 public:
  explicit Volume(Tenure& tenure) : tenure_(tenure) {}

  // Once, before all else.
  Result<> load();

  // Those whose names start so, with the rest of the name.
  std::vector<storage::Disk::Listed> list(Bytes prefix);
  uint64_t size_of(Bytes prefix);
  Result<std::unique_ptr<storage::File>> open(const std::string& name, storage::Disk::Mode mode);
  Result<> remove(const std::string& name);

  void change(std::span<const storage::Catalog::Change> changes);
  Result<Tables::Documents> documents(const Tables::Range& range);

  // All changes so far are safe when it returns.
  Result<> commit();
  // To be called now and then. It commits what nobody has synced, and drops what is retired.
  Result<> tidy();

 private:
  class OpenFile;

  struct Part {
    std::string name;
    uint64_t size = 0;
    bool is_sized = false;  // the tables have that size, or will with the next batch
    bool is_retired = false;
  };

  Result<> write(Part& part, uint64_t offset, Bytes bytes);
  // Of the wanted bytes and up to `ahead` more, as many as the file has.
  Result<std::string> read(const Part& part, uint64_t offset, size_t wanted, size_t ahead);
  void note_size(Part& part);
  void sweep();

  Tenure& tenure_;
  std::mutex committing_;  // taken before `mutex_`
  std::mutex mutex_;       // guards the rest, and every Part. It is never held during a call
  std::map<std::string, std::shared_ptr<Part>, std::less<>> parts_;  // by the file's name
  Batch open_;
  Batch in_hand_;  // it changes only under both locks
  size_t open_bytes_ = 0;
  uint64_t parts_made_ = 0;
  bool has_committed_ = false;  // since the last tidy()
  bool may_have_retired_ = true;
};

}  // namespace waybill::postgres
