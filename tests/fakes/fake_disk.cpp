#include "fakes/fake_disk.hpp"

#include "storage/format.hpp"

namespace waybill::fakes {
namespace {

void write_at(std::string& file, size_t offset, Bytes bytes) {
  file.resize(std::max(file.size(), offset + bytes.size()));
  file.replace(offset, bytes.size(), bytes);
}

// Blanks the payloads of the copies that relocation made.
void drop_copies(std::string& records) {
  using storage::record_header_size;
  for (size_t at = 0; at + record_header_size <= records.size();) {
    const auto size = load<uint32_t>(&records[at]);
    if (size < record_header_size || at + size > records.size()) {
      return;
    }
    if (load<storage::RecordType>(&records[at + record_header_size - 1]) ==
        storage::RecordType::moved) {
      std::fill_n(&records[at + record_header_size], size - record_header_size, '\0');
    }
    at += size;
  }
}

}  // namespace

class FakeDisk::OpenFile : public storage::File {
 public:
  OpenFile(FakeDisk& disk, std::shared_ptr<Inode> inode, bool is_manifest)
      : disk_(disk), inode_(std::move(inode)), is_manifest_(is_manifest) {}

  Result<size_t> read(uint64_t offset, std::span<char> into) override {
    WAYBILL_TRY(disk_.call("read"));
    const std::string& file = inode_->cached;
    return offset < file.size() ? file.copy(into.data(), into.size(), offset) : 0;
  }

  Result<> write(uint64_t offset, Bytes bytes) override {
    Result<> result = disk_.call("write");
    const uint64_t most = inode_->cached.size() + disk_.faults.capacity -
                          std::min(disk_.faults.capacity, disk_.used());
    if (offset + bytes.size() > most) {
      result = fail(Errc::no_space, "the disk is full");
    }
    // A write that fails may have done part of its work.
    Write write{offset,
                std::string(result ? bytes : bytes.substr(0, disk_.chance_.below(bytes.size())))};
    if (disk_.sabotage.skips_relocation_copies) {
      drop_copies(write.bytes);
    }
    if (offset + write.bytes.size() <= most) {
      write_at(inode_->cached, offset, write.bytes);
      inode_->unsynced.push_back(std::move(write));
    }
    return result;
  }

  Result<> allocate(uint64_t size) override {
    const size_t end = inode_->cached.size();
    return end < size ? write(end, std::string(size - end, '\0')) : Result<>();
  }

  Result<> sync() override {
    disk_.count_call();
    if (disk_.chance_.one_in(disk_.faults.sync_failure_one_in)) {
      disk_.settle(*inode_);  // as Linux does, it forgets that they were dirty
      return fail(Errc::sync_failed, "the sync failed");
    }
    if (is_manifest_ ? disk_.sabotage.deletes_before_publishing : disk_.sabotage.skips_syncs) {
      return {};
    }
    for (const Write& write : std::exchange(inode_->unsynced, {})) {
      write_at(inode_->on_device, write.offset, write.bytes);
    }
    return {};
  }

  void forget_cached() override {
    if (inode_->unsynced.empty()) {
      inode_->cached = inode_->on_device;
    }
  }

  Result<uint64_t> size() override { return inode_->cached.size(); }

 private:
  FakeDisk& disk_;
  std::shared_ptr<Inode> inode_;
  bool is_manifest_;
};

void FakeDisk::count_call() {
  const int64_t left = faults.calls_before_crash;
  faults.calls_before_crash = std::max<int64_t>(left - 1, -1);
  if (left == 0) {
    throw Crash();
  }
}

Result<> FakeDisk::call(Bytes what) {
  count_call();
  return chance_.one_in(faults.failure_one_in) ? fail(Errc::io, "a {} failed", what) : Result<>();
}

Result<std::unique_ptr<storage::File>> FakeDisk::open(const std::string& name, Mode mode) {
  WAYBILL_TRY(call("open"));
  if (!names_.contains(name)) {
    if (mode == Mode::read) {
      return fail(Errc::not_found, "there is no {}", name);
    }
    change_names({"", name, std::make_shared<Inode>()});
  }
  return std::make_unique<OpenFile>(*this, names_.at(name), name == storage::manifest_name);
}

Result<std::vector<storage::Disk::Listed>> FakeDisk::list() {
  WAYBILL_TRY(call("listing"));
  std::vector<Listed> files;
  for (const auto& [name, inode] : names_) {
    files.push_back({name, inode->cached.size()});
  }
  return files;
}

Result<> FakeDisk::rename(const std::string& from, const std::string& to) {
  WAYBILL_TRY(call("rename"));
  change_names({from, to, names_.at(from)});
  return {};
}

Result<> FakeDisk::remove(const std::string& name) {
  WAYBILL_TRY(call("removal"));
  change_names({name, "", nullptr});
  return {};
}

Result<> FakeDisk::sync_directory() {
  count_call();
  if (!sabotage.skips_directory_syncs) {
    for (const NameChange& change : std::exchange(unsynced_names_, {})) {
      apply(change, synced_names_);
    }
  }
  return {};
}

Result<storage::Disk::Space> FakeDisk::space() {
  WAYBILL_TRY(call("measurement"));
  return Space{faults.capacity, faults.capacity - std::min(faults.capacity, used())};
}

uint64_t FakeDisk::used() const {
  uint64_t bytes = 0;
  for (const auto& [name, inode] : names_) {
    bytes += inode->cached.size();
  }
  return bytes;
}

void FakeDisk::change_names(const NameChange& change) {
  apply(change, names_);
  unsynced_names_.push_back(change);
}

void FakeDisk::apply(const NameChange& change, Names& names) {
  names.erase(change.removed);
  if (change.inode) {
    std::erase_if(names, [&](const auto& item) { return item.second == change.inode; });
    names[change.added] = change.inode;
  }
}

// Each unsynced write reaches the device whole, in part, or not at all.
void FakeDisk::settle(Inode& inode) {
  for (const Write& write : std::exchange(inode.unsynced, {})) {
    const uint64_t fate = chance_.below(3);
    const size_t size = write.bytes.size();
    const size_t start = fate == 0 || chance_.one_in(2) ? 0 : chance_.below(size + 1);
    const size_t end = fate == 0 ? size : chance_.between(start, size);
    if (fate < 2) {
      write_at(inode.on_device, write.offset + start,
               Bytes(write.bytes).substr(start, end - start));
    }
  }
}

void FakeDisk::lose_power() {
  for (const NameChange& change : std::exchange(unsynced_names_, {})) {
    if (chance_.one_in(2)) {
      apply(change, synced_names_);
    }
  }
  names_ = synced_names_;
  for (const auto& [name, inode] : names_) {
    settle(*inode);
    inode->cached = inode->on_device;
  }
}

void FakeDisk::overwrite(const std::string& name, size_t offset, Bytes bytes) {
  write_at(names_.at(name)->cached, offset, bytes);
  write_at(names_.at(name)->on_device, offset, bytes);
}

Result<> FakeCatalog::commit(std::span<const Change> changes) {
  WAYBILL_TRY(disk_.call("commit"));
  return MemoryCatalog::commit(changes);
}

}  // namespace waybill::fakes
