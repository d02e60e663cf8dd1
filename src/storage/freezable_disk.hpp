// A folder of files that only grow, whose state can be kept for a backup without copying a byte or
// holding up a writer. A frozen file that is deleted or reused before it has been read lives on
// behind a descriptor, so a crash leaves nothing to clear away. Any thread.
#pragma once

#include <functional>
#include <mutex>
#include <shared_mutex>

#include "storage/frozen_files.hpp"

namespace waybill::storage {

class FreezableDisk final : public Disk {
 public:
  explicit FreezableDisk(std::shared_ptr<Disk> disk) : disk_(std::move(disk)) {}

  // On the thread that writes those files, between two of its jobs.
  Result<std::shared_ptr<FrozenFiles>> freeze(const std::function<bool(const std::string&)>& wants);
  // Whether deleted files take space because a backup has yet to read them.
  bool keeps_deleted_files();

  Result<std::unique_ptr<File>> open(const std::string& name, Mode mode) override;
  Result<std::vector<Listed>> list() override { return disk_->list(); }
  // A file that a backup still needs is not reused: it goes, and there is no `to`.
  Result<> rename(const std::string& from, const std::string& to) override;
  Result<> remove(const std::string& name) override;
  Result<> sync_directory() override { return disk_->sync_directory(); }
  Result<Space> space() override { return disk_->space(); }
  std::string path(const std::string& name) const override { return disk_->path(name); }

 private:
  class View;
  class WatchedFile;

  std::vector<std::shared_ptr<View>> views();
  // Returns whether any view needs it.
  bool rescue(const std::string& name);

  const std::shared_ptr<Disk> disk_;
  std::shared_mutex names_;  // no name changes while files are being listed
  std::mutex mutex_;         // for `views_`, and never held during a call
  std::vector<std::weak_ptr<View>> views_;
};

}  // namespace waybill::storage
