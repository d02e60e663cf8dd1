// A disk and a catalog in memory that promise no more than real ones do. When the power fails,
// each write and each change of a name that was not synced may be kept, lost or torn, whatever
// became of the others.
#pragma once

#include <map>

#include "fakes/chance.hpp"
#include "storage/disk.hpp"
#include "storage/memory_catalog.hpp"

namespace waybill::fakes {

// Thrown out of the call at which the process dies.
struct Crash {};

class FakeDisk : public storage::Disk {
 public:
  struct Faults {
    uint64_t capacity = uint64_t{1} << 40;
    uint64_t failure_one_in = 0;       // any call but a sync
    uint64_t sync_failure_one_in = 0;  // which also loses what it should have synced
    int64_t calls_before_crash = -1;
  };

  // What a broker that lacked a step would do to the disk.
  struct Sabotage {
    bool skips_syncs = false;
    bool skips_directory_syncs = false;
    bool skips_relocation_copies = false;
    bool deletes_before_publishing = false;  // the manifest is never synced
  };

  explicit FakeDisk(Chance& chance) : chance_(chance) {}

  Result<std::unique_ptr<storage::File>> open(const std::string& name, Mode mode) override;
  Result<std::vector<Listed>> list() override;
  Result<> rename(const std::string& from, const std::string& to) override;
  Result<> remove(const std::string& name) override;
  Result<> sync_directory() override;
  Result<Space> space() override;
  std::string path(const std::string& name) const override { return name; }

  void lose_power();
  uint64_t used() const;
  // For damaging a file while no broker runs. What is written there is on the device.
  void overwrite(const std::string& name, size_t offset, Bytes bytes);
  const std::string& content(const std::string& name) const { return names_.at(name)->cached; }

  // Counts towards the crash, and may fail.
  Result<> call(Bytes what);

  Faults faults;
  Sabotage sabotage;

 private:
  class OpenFile;

  struct Write {
    size_t offset;
    std::string bytes;
  };

  struct Inode {
    std::string cached;
    std::string on_device;
    std::vector<Write> unsynced;
  };

  // Atomic, like a rename.
  struct NameChange {
    std::string removed;
    std::string added;
    std::shared_ptr<Inode> inode;
  };

  using Names = std::map<std::string, std::shared_ptr<Inode>>;

  void change_names(const NameChange& change);
  static void apply(const NameChange& change, Names& names);
  void settle(Inode& inode);
  void count_call();

  Chance& chance_;
  Names names_;
  Names synced_names_;
  std::vector<NameChange> unsynced_names_;
};

class FakeCatalog : public storage::MemoryCatalog {
 public:
  explicit FakeCatalog(FakeDisk& disk) : disk_(disk) {}

  Result<> commit(std::span<const Change> changes) override;

 private:
  FakeDisk& disk_;
};

}  // namespace waybill::fakes
