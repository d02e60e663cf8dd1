// Where the trace log's lines go: a file that is rotated, a pipe, or standard output. It blocks,
// but does not wait long for a reader. One thread at a time.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "base/bytes.hpp"
#include "storage/descriptor.hpp"

namespace waybill::trace {

class LogFile;

struct LogOptions {
  // The engines of a cluster's node take turns at one file.
  struct Turns {
    std::mutex mutex;
    uint64_t moves = 0;                    // how often the file has been moved away
    const LogFile* inside_line = nullptr;  // it has written a part of one to a pipe
  };

  bool is_stdout() const { return path == "stdout"; }

  std::filesystem::path path;  // empty: no file
  // It is shown all lines, on the engine's thread, whatever becomes of the file.
  std::function<void(Bytes)> copy_to;
  bool own_events = false;
  uint64_t max_size = 256 * mib;
  size_t files = 5;                                          // the current one included
  std::shared_ptr<Turns> turns = std::make_shared<Turns>();  // the same for all copies
};

class LogFile {
 public:
  struct Outcome {
    size_t written = 0;  // bytes; after an error they end with a line
    std::optional<std::string> error;
  };

  explicit LogFile(LogOptions options) : options_(std::move(options)) {}
  LogFile(const LogFile&) = delete;
  ~LogFile();

  // Opens it if need be, and writes as much as it takes within a moment. `lines` ends with a line.
  Outcome write(Bytes lines);
  // The next write opens the path afresh, and so does that of all who share the file.
  void close();

 private:
  int number() const;
  std::unexpected<Error> failure() const;
  Outcome write_in_turn(Bytes lines);
  Result<> open();
  Result<> prepare();
  Result<> rotate();
  Result<size_t> write_to_file(Bytes lines);
  Result<size_t> write_to_stream(Bytes lines);
  bool stream_has_room() const;
  void take_back(size_t size);

  const LogOptions options_;
  std::optional<storage::Descriptor> file_;
  uint64_t moves_ = 0;  // when it was opened
  bool is_regular_ = false;
  bool rotates_ = false;
  bool shares_pipe_ = false;  // with the program's own log
  bool is_torn_ = false;      // it ends inside a line that will not be finished
  uint64_t size_ = 0;
};

}  // namespace waybill::trace
