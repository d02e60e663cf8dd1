#include "postgres/volume.hpp"

#include <algorithm>
#include <utility>

namespace waybill::postgres {
namespace {

using storage::Disk;

// More than the journal's usual batch. A larger one takes several commits, so that each is done
// well within the time that a statement is given.
constexpr size_t most_uncommitted = 8 * mib;
constexpr size_t least_ahead = 64 * kib;
constexpr size_t most_ahead = mib;

// The lowest offset from `from` on that the batch writes to.
uint64_t first_written(const Batch& batch, const std::string& part, uint64_t from) {
  uint64_t first = UINT64_MAX;
  for (const Batch::Write& write : batch.writes) {
    if (write.part == part && write.end() > from) {
      first = std::min(first, std::max(write.offset, from));
    }
  }
  return first;
}

}  // namespace

class Volume::OpenFile final : public storage::File {
 public:
  OpenFile(Volume& volume, std::shared_ptr<Part> part, Disk::Mode mode)
      : volume_(volume), part_(std::move(part)), mode_(mode) {}

  ~OpenFile() override {
    if (mode_ == Disk::Mode::write) {
      const std::scoped_lock lock(volume_.mutex_);
      volume_.note_size(*part_);
    }
  }

  // A round trip costs as much as tens of kilobytes, so a reader that walks on gets more and more.
  Result<size_t> read(uint64_t offset, std::span<char> into) override {
    const uint64_t window_end = window_start_ + window_.size();
    if (offset < window_start_ || offset + into.size() > window_end) {
      const bool walks_on =
          !window_.empty() && offset >= window_start_ && offset <= window_end + least_ahead / 2;
      ahead_ = walks_on ? std::clamp(2 * ahead_, least_ahead, most_ahead) : 0;
      auto bytes = volume_.read(*part_, offset, into.size(), ahead_);
      WAYBILL_TRY(bytes);
      window_ = std::move(*bytes);
      window_start_ = offset;
    }
    return window_.copy(into.data(), into.size(), offset - window_start_);
  }

  Result<> write(uint64_t offset, Bytes bytes) override {
    window_.clear();
    for (size_t done = 0; done < bytes.size(); done += most_uncommitted) {
      WAYBILL_TRY(volume_.write(*part_, offset + done, bytes.substr(done, most_uncommitted)));
    }
    return {};
  }

  Result<> allocate(uint64_t /*size*/) override { return {}; }
  Result<> sync() override { return volume_.commit(); }
  void forget_cached() override { window_.clear(); }

  Result<uint64_t> size() override {
    const std::scoped_lock lock(volume_.mutex_);
    return part_->size;
  }

 private:
  Volume& volume_;
  const std::shared_ptr<Part> part_;
  const Disk::Mode mode_;
  std::string window_;
  uint64_t window_start_ = 0;
  size_t ahead_ = 0;
};

Result<> Volume::load() {
  WAYBILL_TRY(tenure_.begin());
  auto files = tenure_.ask([](Tables& tables) { return tables.files(); });
  WAYBILL_TRY(files);
  const std::scoped_lock lock(mutex_);
  for (const auto& [part, name, size, is_sized] : *files) {
    note_size(*(parts_[name] = std::make_shared<Part>(Part{part, size, is_sized})));
  }
  return {};
}

std::vector<Disk::Listed> Volume::list(Bytes prefix) {
  const std::scoped_lock lock(mutex_);
  std::vector<Disk::Listed> files;
  for (const auto& [name, part] : parts_) {
    if (name.starts_with(prefix)) {
      files.push_back({name.substr(prefix.size()), part->size});
    }
  }
  return files;
}

uint64_t Volume::size_of(Bytes prefix) {
  const std::scoped_lock lock(mutex_);
  uint64_t size = 0;
  for (const auto& [name, part] : parts_) {
    size += name.starts_with(prefix) ? part->size : 0;
  }
  return size;
}

Result<std::unique_ptr<storage::File>> Volume::open(const std::string& name, Disk::Mode mode) {
  WAYBILL_TRY(tenure_.check());
  const std::scoped_lock lock(mutex_);
  if (!parts_.contains(name)) {
    if (mode == Disk::Mode::read) {
      return fail(Errc::not_found, "the database has no file {}", name);
    }
    const std::string part = fmt::format("part_{}_{}", tenure_.run(), ++parts_made_);
    parts_[name] = std::make_shared<Part>(Part{part});
    open_.created[part] = name;
  }
  return std::make_unique<OpenFile>(*this, parts_.at(name), mode);
}

Result<> Volume::remove(const std::string& name) {
  {
    const std::scoped_lock lock(mutex_);
    const auto removed = parts_.extract(name);
    if (!removed) {
      return {};
    }
    removed.mapped()->is_retired = true;
    open_.retired.push_back(removed.mapped()->name);
  }
  WAYBILL_TRY(commit());
  sweep();
  return {};
}

void Volume::note_size(Part& part) {
  if (!std::exchange(part.is_sized, true)) {
    open_.sizes[part.name] = part.size;
  }
}

Result<> Volume::write(Part& part, uint64_t offset, Bytes bytes) {
  std::unique_lock lock(mutex_);
  if (open_bytes_ + bytes.size() > most_uncommitted ||
      first_written(open_, part.name, offset) < offset + bytes.size()) {
    lock.unlock();
    WAYBILL_TRY(commit());
    lock.lock();
  }
  if (part.is_retired) {
    return {};
  }
  if (std::exchange(part.is_sized, false)) {
    open_.sizes[part.name] = std::nullopt;
  }
  const auto before = std::ranges::find_if(open_.writes, [&](const Batch::Write& write) {
    return write.end() == offset && write.part == part.name;
  });
  if (before != open_.writes.end()) {
    before->bytes += bytes;
  } else {
    open_.writes.push_back({part.name, offset, std::string(bytes)});
  }
  open_bytes_ += bytes.size();
  part.size = std::max(part.size, offset + bytes.size());
  return {};
}

Result<std::string> Volume::read(const Part& part, uint64_t offset, size_t wanted, size_t ahead) {
  std::unique_lock lock(mutex_);
  const uint64_t needed_end = std::min(offset + wanted, part.size);
  const uint64_t committed_end =
      std::min(first_written(open_, part.name, offset), first_written(in_hand_, part.name, offset));
  const uint64_t end =
      std::max(needed_end, std::min({needed_end + ahead, committed_end, part.size}));
  lock.unlock();
  if (offset >= needed_end) {
    return std::string();
  }
  if (committed_end < needed_end) {
    WAYBILL_TRY(commit());
  }
  std::string bytes(end - offset, '\0');
  for (size_t done = 0; done < bytes.size(); done += most_uncommitted) {
    const auto piece =
        std::span(bytes).subspan(done, std::min(most_uncommitted, bytes.size() - done));
    WAYBILL_TRY(
        tenure_.ask([&](Tables& tables) { return tables.read(part.name, offset + done, piece); }));
  }
  return bytes;
}

void Volume::change(std::span<const storage::Catalog::Change> changes) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [kind, key, body] : changes) {
    open_.documents[{kind, key}] = body;
  }
}

Result<Tables::Documents> Volume::documents(const Tables::Range& range) {
  return tenure_.ask([&](Tables& tables) { return tables.documents(range); });
}

Result<> Volume::commit() {
  const std::scoped_lock turn(committing_);
  // Another thread may have taken this one's changes, and failed.
  WAYBILL_TRY(tenure_.check());
  std::unique_lock lock(mutex_);
  if (open_.empty()) {
    return {};
  }
  in_hand_ = std::exchange(open_, {});
  open_bytes_ = 0;
  lock.unlock();
  WAYBILL_TRY(tenure_.append(in_hand_));
  lock.lock();
  has_committed_ = true;
  may_have_retired_ |= !in_hand_.retired.empty();
  in_hand_ = {};
  return {};
}

Result<> Volume::tidy() {
  std::unique_lock lock(mutex_);
  const bool is_idle = !std::exchange(has_committed_, false) && in_hand_.empty();
  lock.unlock();
  WAYBILL_TRY(is_idle ? commit() : tenure_.check());
  sweep();
  return {};
}

// One try. A backup that is reading a part keeps it for as long as that takes.
void Volume::sweep() {
  std::unique_lock lock(mutex_);
  if (std::exchange(may_have_retired_, false)) {
    lock.unlock();
    const bool is_done = tenure_.tables().sweep().value_or(false);
    lock.lock();
    may_have_retired_ |= !is_done;
  }
}

}  // namespace waybill::postgres
