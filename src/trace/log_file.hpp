// Where the trace log's lines go: a file that is rotated, a pipe, or standard output. It blocks,
// but does not wait long for a reader. One thread at a time.
#pragma once

#include <optional>

#include "base/bytes.hpp"
#include "storage/descriptor.hpp"

namespace waybill::trace {

struct LogOptions {
  bool is_stdout() const { return path == "stdout"; }

  std::filesystem::path path;  // empty: no log
  bool own_events = false;
  uint64_t max_size = 256 * mib;
  size_t files = 5;  // the current one included
};

class LogFile {
 public:
  struct Outcome {
    size_t written = 0;  // bytes; after an error they end with a line
    std::optional<std::string> error;
  };

  explicit LogFile(LogOptions options) : options_(std::move(options)) {}

  // Opens it if need be, and writes as much as it takes within a moment. `lines` ends with a line.
  Outcome write(Bytes lines);
  // The next write opens the path afresh.
  void close() { file_.reset(); }

 private:
  int number() const;
  std::unexpected<Error> failure() const;
  Result<> open();
  Result<> prepare();
  Result<> rotate();
  Result<size_t> write_to_file(Bytes lines);
  Result<size_t> write_to_stream(Bytes lines);
  bool stream_has_room() const;
  void take_back(size_t size);

  const LogOptions options_;
  std::optional<storage::Descriptor> file_;
  bool is_regular_ = false;
  bool rotates_ = false;
  bool shares_pipe_ = false;  // with the program's own log
  bool is_torn_ = false;      // it ends inside a line that will not be finished
  uint64_t size_ = 0;
};

}  // namespace waybill::trace
