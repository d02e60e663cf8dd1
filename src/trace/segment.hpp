// One file of a stream: a header, chunks, and once it is sealed an index, its contents and a
// footer. Of a sealed one only the footer is in memory, and no descriptor is open. Worker::trace
// only, but for the listing at start-up.
#pragma once

#include "trace/frames.hpp"
#include "trace/segment_index.hpp"

namespace waybill::trace {

class Segment {
 public:
  struct Name {
    static std::optional<Name> parse(Bytes text);
    std::string text() const;

    Stream stream;
    uint32_t number;
  };

  // `size` is that of the file, if there is one already.
  Segment(storage::Disk& disk, Frames& frames, Name name, uint64_t size);

  // Refuses a file from a later release.
  Result<> check_format() const;
  // Reads the footer, or without one every chunk. All that follows needs it done.
  Result<> load();
  bool is_loaded() const { return sealed_ || open_; }

  // A chunk that it has already is written again, unless it is sealed.
  Result<> append(const Chunk& chunk);
  Result<> sync();
  Result<> seal();
  Result<> remove() { return disk_.remove(name_.text()); }

  uint64_t size() const { return size_; }
  const Summary& summary() const { return open_ ? open_->outline.summary : footer_.summary; }
  size_t unsealed_hashes() const { return open_ ? open_->outline.hash_count : 0; }

  Result<std::shared_ptr<const Contents>> contents();
  Result<> look_up(const Hashes& wanted, std::vector<uint32_t>& chunks) const;
  // Valid until the next use of the frames.
  Result<Bytes> read(const Contents::Item& item) const;
  // Says in the log, once, that some of it cannot be read.
  void complain(const Error& error);

 private:
  // It is stored as it lies in memory.
  struct Footer {
    uint64_t own_checksum() const;

    Summary summary;
    SegmentIndex index;
    uint64_t contents_offset = 0;
    uint64_t checksum = 0;
  };

  struct Open {
    Outline outline;
    std::unique_ptr<storage::File> file;
    uint64_t end = 0;
    bool is_synced = false;
    bool name_is_synced = false;
  };

  Result<std::unique_ptr<storage::File>> open_to_read() const;
  Result<> check_format(storage::File& file) const;
  Result<> salvage(storage::File& file);
  Result<> open_to_write();
  Result<> write(uint64_t offset, Bytes bytes);

  storage::Disk& disk_;
  Frames& frames_;
  const Name name_;
  uint64_t size_;
  Footer footer_;
  std::unique_ptr<Open> open_;
  bool sealed_ = false;
  bool complained_ = false;
};

}  // namespace waybill::trace
