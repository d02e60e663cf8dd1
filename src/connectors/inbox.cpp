#include "connectors/inbox.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <csignal>

#include <boost/algorithm/string/predicate.hpp>

#include "base/encodings.hpp"
#include "storage/format.hpp"

namespace waybill::connectors {
namespace {

// Only the first of a full folder are watched, so that it takes little memory. But a share of a
// huge one is, or the listings that drain it would take quadratic time.
constexpr size_t usually_watched = 4096;
constexpr size_t one_watched_in = 8;
constexpr size_t most_files_in_batch = 128;
constexpr int64_t most_file_bytes_in_batch = mib;
constexpr const char* leaving_name = ".waybill-leaving";

constexpr std::array temporary_endings{".tmp",      ".temp",       ".part", ".partial",
                                       ".filepart", ".crdownload", ".lock", "~"};

int64_t nanoseconds(const timespec& time) {
  // Far enough from the limits for any time that a file system can hold.
  constexpr int64_t most_seconds = 9'000'000'000;
  return std::clamp<int64_t>(time.tv_sec, -most_seconds, most_seconds) * 1'000'000'000 +
         time.tv_nsec;
}

std::string tag_of(const Inbox::File& file) {
  const auto& [inode, size, modified, changed] = file.stamp;
  return fmt::format("{:016x}", storage::checksum(fmt::format("{} {} {} {} {}", file.name, inode,
                                                              size, modified, changed)));
}

// These refuse a lease for reasons of their own.
bool is_on_network(const OpenFile& file) {
  struct statfs system{};
  fstatfs(file.number(), &system);
  const auto type = static_cast<uint32_t>(system.f_type);
  return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC;
}

}  // namespace

Inbox::Stamp Inbox::Stamp::of(const struct stat& facts) {
  return {facts.st_ino, facts.st_size, nanoseconds(facts.st_mtim), nanoseconds(facts.st_ctim)};
}

Inbox::Batch Inbox::exchange(std::vector<File> answered) {
  Batch batch;
  const auto note = [&](const auto& result) {
    if (!result && batch.trouble.empty()) {
      batch.trouble = result.error().text;
    }
    return result.has_value();
  };
  for (File& file : answered) {
    stuck_[file.name] = std::move(file);
  }
  const auto folder = OpenFolder::open(terms_.path);
  if (!note(folder)) {
    return batch;
  }
  follow_writers(*folder);
  std::erase_if(stuck_, [&](const auto& one) { return note(clear_away(*folder, one.second)); });
  if (settled_.empty()) {
    note(scan(*folder, batch));
  }
  for (int64_t bytes = 0; !settled_.empty() && batch.files.size() < most_files_in_batch &&
                          bytes < most_file_bytes_in_batch;
       settled_.pop_front()) {
    File& file = settled_.front();
    if (const auto is_read = read(*folder, file); note(is_read) && *is_read) {
      bytes += file.stamp.size;
      batch.files.push_back(std::move(file));
    }
  }
  return batch;
}

bool Inbox::is_wanted(const std::string& name) const {
  const auto has_ending = [&](Bytes ending) { return boost::iends_with(name, ending); };
  const auto fits = [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
  };
  return !name.starts_with('.') && !name.starts_with('~') && !stuck_.contains(name) &&
         std::ranges::none_of(temporary_endings, has_ending) &&
         (terms_.patterns.empty() || std::ranges::any_of(terms_.patterns, fits));
}

Result<std::vector<Inbox::File>> Inbox::list(const OpenFolder& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(
      opendir(fmt::format("/proc/self/fd/{}", folder.number()).c_str()), closedir);
  if (!entries) {
    return folder.failure("list", "");
  }
  const auto place = [&](const File& file) {
    return std::pair(terms_.is_by_name ? 0 : file.stamp.modified_ns, Bytes(file.name));
  };
  const size_t most_watched =
      std::max(usually_watched, std::exchange(waiting_, 0) / one_watched_in);
  std::vector<File> first;  // a heap, with the last of them on top
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing
  while (const dirent* entry = readdir(entries.get())) {
    std::string name = static_cast<const char*>(entry->d_name);
    if (const auto facts = is_wanted(name) ? folder.look_at(name) : std::nullopt) {
      first.push_back({std::move(name), Stamp::of(*facts)});
      std::ranges::push_heap(first, {}, place);
      ++waiting_;
    }
    if (first.size() > most_watched) {
      std::ranges::pop_heap(first, {}, place);
      first.pop_back();
    }
  }
  std::ranges::sort_heap(first, {}, place);
  return first;
}

// The times are ours, since a file's own may come from another machine's clock.
Result<> Inbox::scan(const OpenFolder& folder, Batch& batch) {
  auto files = list(folder);
  WAYBILL_TRY(files);
  const Moment now = std::chrono::steady_clock::now();
  auto earlier = std::exchange(sightings_, {});
  bool is_held_up = false;
  for (File& file : *files) {
    Sighting sighting{file.stamp, now};
    if (const auto found = earlier.find(file.name); found != earlier.end()) {
      sighting =
          found->second.stamp == file.stamp ? found->second : Sighting{file.stamp, now, true};
    }
    sightings_[file.name] = sighting;
    const auto left = std::chrono::ceil<Duration>(sighting.since + terms_.settle_time - now);
    if (left > 0ms) {
      batch.next_settles = std::min(batch.next_settles.value_or(left), left);
      // One that keeps changing must not stop the others.
      is_held_up |= !sighting.has_changed || !terms_.is_by_name;
    } else if (!is_held_up) {
      settled_.push_back(std::move(file));
    }
  }
  return {};
}

// Returns false for one that has gone, or is not finished after all.
Result<bool> Inbox::read(const OpenFolder& folder, File& file) {
  const OpenFile opened = folder.open_file(file.name);
  if (!opened) {
    return errno == ENOENT || errno == EWOULDBLOCK ? Result<bool>(false)
                                                   : folder.failure("read", file.name);
  }
  const auto is_same = [&] {
    struct stat facts{};
    return fstat(opened.number(), &facts) == 0 && Stamp::of(facts) == file.stamp;
  };
  if (!is_same() || is_being_written(opened, file.name)) {
    return false;
  }
  Item& item = file.item;
  item.is_too_large = std::cmp_greater(file.stamp.size, terms_.most_bytes);
  item.body.resize(item.is_too_large ? 0 : file.stamp.size);
  for (size_t got = 0; got < item.body.size();) {
    const ssize_t count = ::read(opened.number(), &item.body[got], item.body.size() - got);
    if (count <= 0) {
      return count == 0 ? Result<bool>(false) : folder.failure("read", file.name);
    }
    got += count;
  }
  item.guessed_type = content_type_of(file.name);
  item.fields = {
      {"message-id", fmt::format("{}{:016x}", tag_of(file), storage::checksum(item.body))},
      {"file-name", to_valid_utf8(file.name)}};
  return is_same();
}

Result<> Inbox::clear_away(const OpenFolder& folder, const File& file) {
  // One that has been replaced or reopened is another message. A change of its rights is not.
  const auto facts = folder.look_at(file.name);
  Stamp now = facts ? Stamp::of(*facts) : Stamp();
  now.changed_ns = file.stamp.changed_ns;
  if (now != file.stamp || is_being_written(folder.open_file(file.name), file.name)) {
    return {};
  }
  if (file.refusal.empty() && terms_.done.empty()) {
    return remove(folder, file);
  }
  const auto place = folder.below(file.refusal.empty() ? terms_.done : terms_.refused);
  WAYBILL_TRY(place);
  if (file.refusal.empty()) {
    WAYBILL_TRY(folder.move(file.name, *place, file.name, tag_of(file)));
    return {};
  }
  // The reason comes first, so that no crash leaves a file without one.
  const Bytes ending = ".reason";
  const bool is_free = file.name.size() + ending.size() <= NAME_MAX && !place->look_at(file.name) &&
                       !place->look_at(file.name + std::string(ending));
  const std::string name = is_free ? file.name : OpenFolder::tagged(file.name, tag_of(file));
  WAYBILL_TRY(place->write(name + std::string(ending), file.refusal + "\n"));
  WAYBILL_TRY(folder.move(file.name, *place, name, tag_of(file)));
  return {};
}

// A writer may put a new file under the name at any moment, so it is looked at under another.
Result<> Inbox::remove(const OpenFolder& folder, const File& file) {
  if (renameat(folder.number(), file.name.c_str(), folder.number(), leaving_name) != 0) {
    return folder.failure("delete", file.name);
  }
  if (const auto facts = folder.look_at(leaving_name);
      facts && Stamp::of(*facts).modified_ns != file.stamp.modified_ns) {
    WAYBILL_TRY(folder.move(leaving_name, folder, file.name, tag_of(file)));
  } else {
    unlinkat(folder.number(), leaving_name, 0);
  }
  return {};
}

// The kernel gives no read lease on a file that anyone has open for writing. But only its owner,
// or a process with CAP_LEASE, may ask.
bool Inbox::is_being_written(const OpenFile& file, const std::string& name) {
  // If a writer opens it at this very moment, the usual signal would end the process.
  fcntl(file.number(), F_SETSIG, SIGURG);
  if (fcntl(file.number(), F_SETLEASE, F_RDLCK) == 0) {
    fcntl(file.number(), F_SETLEASE, F_UNLCK);
    return false;
  }
  if (errno == EAGAIN && !is_on_network(file)) {
    return true;
  }
  struct flock lock{.l_type = F_RDLCK, .l_whence = SEEK_SET};
  const auto noticed = opened_.find(name);
  return (noticed != opened_.end() && noticed->second) ||
         (fcntl(file.number(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK);
}

void Inbox::follow_writers(const OpenFolder& folder) {
  if (!notices_) {
    notices_ = OpenFile(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  }
  // Each time, since the folder may have been made anew.
  inotify_add_watch(notices_.number(), fmt::format("/proc/self/fd/{}", folder.number()).c_str(),
                    IN_OPEN | IN_MODIFY | IN_CLOSE | IN_DELETE | IN_MOVE);
  std::array<char, 4 * kib> events{};
  bool has_moved_unfinished = false;
  for (ssize_t size = 0; (size = ::read(notices_.number(), events.data(), events.size())) > 0;) {
    for (Bytes rest(events.data(), size); !rest.empty();) {
      inotify_event event{};
      std::memcpy(&event, rest.data(), sizeof event);
      const Bytes padded = rest.substr(sizeof event, event.len);
      const std::string name(padded.substr(0, padded.find('\0')));
      rest.remove_prefix(sizeof event + event.len);
      const auto found = opened_.find(name);
      const bool is_written = found != opened_.end() && found->second;
      if ((event.mask & IN_Q_OVERFLOW) != 0) {
        opened_.clear();
      } else if ((event.mask & IN_OPEN) != 0) {
        opened_.emplace(name, false);
      } else if ((event.mask & IN_MODIFY) != 0) {
        if (found != opened_.end()) {  // or only its time has been set
          found->second = true;
        }
      } else if ((event.mask & IN_MOVED_TO) != 0 && has_moved_unfinished) {
        opened_[name] = true;
      } else if ((event.mask & IN_CLOSE_NOWRITE) == 0 || !is_written) {
        opened_.erase(name);
      }
      has_moved_unfinished = is_written && (event.mask & IN_MOVED_FROM) != 0;
    }
  }
}

}  // namespace waybill::connectors
