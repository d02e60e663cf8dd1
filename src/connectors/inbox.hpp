// The folder that a source takes files from: which of them are finished, in what order, and what
// becomes of them. It blocks, so only the source's own thread uses it.
#pragma once

#include <deque>

#include "connectors/open_folder.hpp"
#include "connectors/source.hpp"

namespace waybill::connectors {

class Inbox {
 public:
  struct Terms {
    FolderPath path;
    std::vector<std::string> patterns;
    bool is_by_name = false;
    Duration settle_time{};
    std::string done;  // empty: a stored file is deleted
    std::string refused;
    size_t most_bytes = 0;
  };

  // What changes if a file is written to, or replaced.
  struct Stamp {
    static Stamp of(const struct stat& facts);
    bool operator==(const Stamp&) const = default;

    uint64_t inode = 0;
    int64_t size = 0;
    int64_t modified_ns = 0;
    int64_t changed_ns = 0;
  };

  struct File {
    std::string name;
    Stamp stamp;
    Item item;
    std::string refusal;  // empty once it is stored
  };

  struct Batch {
    std::vector<File> files;
    std::optional<Duration> next_settles;  // how soon
    std::string trouble;                   // with the folder, or with a file that is passed over
  };

  explicit Inbox(Terms terms) : terms_(std::move(terms)) {}

  // Clears away the files of the last batch, and reads the next.
  Batch exchange(std::vector<File> answered);

 private:
  using Moment = std::chrono::steady_clock::time_point;

  struct Sighting {
    Stamp stamp;
    Moment since;
    bool has_changed = false;
  };

  bool is_wanted(const std::string& name) const;
  Result<std::vector<File>> list(const OpenFolder& folder);
  Result<> scan(const OpenFolder& folder, Batch& batch);
  Result<bool> read(const OpenFolder& folder, File& file);
  Result<> clear_away(const OpenFolder& folder, const File& file);
  static Result<> remove(const OpenFolder& folder, const File& file);

  bool is_being_written(const OpenFile& file, const std::string& name);
  void follow_writers(const OpenFolder& folder);

  const Terms terms_;
  std::map<std::string, Sighting> sightings_;
  size_t waiting_ = 0;  // at the last listing
  std::deque<File> settled_;
  std::map<std::string, File> stuck_;  // answered, but they could not be cleared away

  // Where the kernel will not say who has a file open: what inotify has told of it.
  OpenFile notices_;
  std::map<std::string, bool> opened_;  // and whether it has been written to since
};

}  // namespace waybill::connectors
