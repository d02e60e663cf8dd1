#include "storage/freezable_disk.hpp"

#include <algorithm>
#include <map>

#include "storage/format.hpp"

namespace waybill::storage {

class FreezableDisk::View final : public FrozenFiles {
 public:
  explicit View(std::shared_ptr<Disk> disk) : disk_(std::move(disk)) {}

  // Before any other thread knows of it.
  Result<> add(const Listed& file) {
    Unread& unread = unread_[file.name] = {.size = file.size, .intact = file.size};
    if (file.size > FileHeader::size) {
      return {};
    }
    // The manifest is the one file that is written again in place.
    const auto opened = disk_->open(file.name, Mode::read);
    WAYBILL_TRY(opened);
    WAYBILL_TRY((*opened)->read(0, unread.copy.emplace(file.size, '\0')));
    return {};
  }

  Result<std::vector<Listed>> list() override {
    const std::scoped_lock lock(mutex_);
    std::vector<Listed> files;
    files.reserve(unread_.size());
    for (const auto& [name, unread] : unread_) {
      files.push_back({name, unread.size});
    }
    return files;
  }

  Result<> read(const Listed& file, uint64_t offset, std::span<char> into) override {
    std::unique_lock lock(mutex_);
    Unread& unread = unread_.at(file.name);  // only this thread erases
    lock.unlock();
    if (unread.copy) {
      unread.copy->copy(into.data(), into.size(), offset);
      return {};
    }
    const auto opened = open_once(file.name);
    WAYBILL_TRY(opened);
    const auto count = (*opened)->read(offset, into);
    WAYBILL_TRY(count);
    if (*count < into.size()) {
      return fail(Errc::damaged, "{} has shrunk", disk_->path(file.name));
    }
    // After the read, since a write is noted before it is made.
    lock.lock();
    const uint64_t intact = std::clamp(unread.intact, offset, offset + into.size());
    std::ranges::fill(into.subspan(intact - offset), '\0');
    if (offset + into.size() == file.size) {
      unread_.erase(file.name);
    }
    lock.unlock();  // closing a deleted file is slow, and writers need the lock
    return {};
  }

  // What is written over was filler beyond the file's end, or is still held by the journal.
  void note_write(const std::string& name, uint64_t offset) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = unread_.find(name); found != unread_.end() && !found->second.is_gone) {
      found->second.intact = std::min(found->second.intact, offset);
    }
  }

  // A failure is the backup's, which meets it when it comes to that file.
  bool rescue(const std::string& name) {
    std::ignore = open_once(name);
    const std::scoped_lock lock(mutex_);
    const auto found = unread_.find(name);
    if (found == unread_.end() || found->second.copy) {
      return false;
    }
    found->second.is_gone = true;
    return true;
  }

  bool keeps_deleted_files() {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(unread_, [](const auto& one) { return one.second.is_gone; });
  }

 private:
  struct Unread {
    uint64_t size = 0;
    uint64_t intact = 0;  // up to here it has not been written since
    bool is_gone = false;
    std::optional<std::string> copy;
    Result<std::shared_ptr<File>> file;
  };

  // Null if it is not needed.
  Result<std::shared_ptr<File>> open_once(const std::string& name) {
    const std::scoped_lock turn(opening_);
    std::unique_lock lock(mutex_);
    auto found = unread_.find(name);
    if (found == unread_.end() || found->second.file != nullptr || found->second.copy) {
      return found != unread_.end() ? found->second.file : nullptr;
    }
    lock.unlock();
    const Result<std::shared_ptr<File>> file = disk_->open(name, Mode::read);
    lock.lock();
    return found->second.file = file;  // it cannot have been read meanwhile
  }

  const std::shared_ptr<Disk> disk_;
  std::mutex opening_;  // taken before `mutex_`
  std::mutex mutex_;
  std::map<std::string, Unread> unread_;
};

class FreezableDisk::WatchedFile final : public File {
 public:
  WatchedFile(FreezableDisk& disk, std::string name, std::unique_ptr<File> file)
      : disk_(disk), name_(std::move(name)), file_(std::move(file)) {}

  Result<> write(uint64_t offset, Bytes bytes) override {
    for (const auto& view : disk_.views()) {
      view->note_write(name_, offset);
    }
    return file_->write(offset, bytes);
  }

  Result<size_t> read(uint64_t offset, std::span<char> into) override {
    return file_->read(offset, into);
  }
  Result<> allocate(uint64_t size) override { return file_->allocate(size); }
  Result<> sync() override { return file_->sync(); }
  void forget_cached() override { file_->forget_cached(); }
  Result<uint64_t> size() override { return file_->size(); }

 private:
  FreezableDisk& disk_;
  const std::string name_;
  const std::unique_ptr<File> file_;
};

Result<std::shared_ptr<FrozenFiles>> FreezableDisk::freeze(
    const std::function<bool(const std::string&)>& wants) {
  const std::scoped_lock still(names_);
  const auto files = disk_->list();
  WAYBILL_TRY(files);
  auto view = std::make_shared<View>(disk_);
  for (const Listed& file : *files) {
    WAYBILL_TRY(wants(file.name) ? view->add(file) : Result<>());
  }
  const std::scoped_lock lock(mutex_);
  views_.push_back(view);
  return view;
}

std::vector<std::shared_ptr<FreezableDisk::View>> FreezableDisk::views() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<View>> living;
  std::erase_if(views_, [&](const std::weak_ptr<View>& view) {
    return living.emplace_back(view.lock()) == nullptr;
  });
  std::erase(living, nullptr);
  return living;
}

bool FreezableDisk::keeps_deleted_files() {
  return std::ranges::any_of(views(), &View::keeps_deleted_files);
}

bool FreezableDisk::rescue(const std::string& name) {
  return std::ranges::count_if(views(), [&](const auto& view) { return view->rescue(name); }) > 0;
}

Result<std::unique_ptr<File>> FreezableDisk::open(const std::string& name, Mode mode) {
  auto file = disk_->open(name, mode);
  if (!file || mode == Mode::read) {
    return file;
  }
  return std::make_unique<WatchedFile>(*this, name, std::move(*file));
}

Result<> FreezableDisk::rename(const std::string& from, const std::string& to) {
  const std::shared_lock changing(names_);
  return rescue(from) ? disk_->remove(from) : disk_->rename(from, to);
}

Result<> FreezableDisk::remove(const std::string& name) {
  const std::shared_lock changing(names_);
  rescue(name);
  return disk_->remove(name);
}

}  // namespace waybill::storage
