// The file that a backup is: docs/backups.md has its format. Calls block, and come from one thread
// at a time.
#pragma once

#include <functional>

#include "base/clock.hpp"
#include "storage/descriptor.hpp"
#include "storage/frozen_files.hpp"

namespace waybill::backup {

struct Description {
  bool is_of_cluster() const { return journals > 0; }

  Time taken;
  uint32_t journals = 0;  // of a cluster; zero for a single node
  uint64_t last_run = 0;  // likewise
  uint64_t size = 0;      // of the whole archive
};

// An entry has no path. Its area says where it belongs, and its name is one plain word.
struct Entry {
  enum class Area : uint8_t { documents, journal, trace, contents };

  Area area = Area::documents;
  uint8_t journal = 0;
  std::string name;
  uint64_t size = 0;
};

struct Section {
  Entry::Area area;
  uint8_t journal;
  std::shared_ptr<storage::FrozenFiles> files;
};

class ArchiveWriter {
 public:
  // It works out the description's size.
  static Result<ArchiveWriter> plan(Description description, std::vector<Section> sections);

  const Description& description() const { return description_; }
  // The next megabyte or so, valid until the next call. Empty at the end.
  Result<Bytes> next();

 private:
  struct Planned {
    Section section;
    std::vector<storage::Disk::Listed> files;
  };

  Result<char*> add_block(char* to);

  Description description_;
  std::vector<Planned> planned_;
  size_t section_ = 0;
  size_t file_ = 0;
  std::optional<uint64_t> offset_;  // nothing until the file's head is out
  std::optional<uint64_t> chain_;   // likewise, the archive's
  std::string piece_;
};

class ArchiveReader {
 public:
  // It gets each entry's bytes in order, once they are verified. An empty entry has one call.
  using Visitor = std::function<Result<>(const Entry&, uint64_t offset, Bytes)>;

  // Refuses what is no backup, is cut short, or has a newer format.
  static Result<ArchiveReader> open(const std::filesystem::path& path);

  const Description& description() const { return description_; }
  // From the start, however often it is called.
  Result<> read(const Visitor& visit) const;
  Result<> verify() const;

 private:
  ArchiveReader(storage::Descriptor file, Description description, uint64_t chain)
      : file_(std::move(file)), description_(description), chain_(chain) {}

  storage::Descriptor file_;
  Description description_;
  uint64_t chain_;  // after the header
};

}  // namespace waybill::backup
