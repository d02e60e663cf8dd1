// Takes turns at the reading worker, so that results never pile up faster than the engine uses
// them. The engine's thread only.
#pragma once

#include <deque>

#include "storage/environment.hpp"
#include "storage/segment_reader.hpp"

namespace waybill::storage {

class ColdReads {
 public:
  ColdReads(const Environment& environment, Salt salt);

  const SegmentReader& reader() const { return reader_; }

  // Runs `read(reader())`, which brings about `bytes` into memory, and gives its Result to `done`.
  // A failure is logged and given late, so that the caller may simply try again.
  template <typename Read, typename Done>
  void run(size_t bytes, Read read, Done done) {
    waiting_.emplace_back([this, bytes, read = std::move(read), done = std::move(done)]() mutable {
      under_way_ += bytes;
      workers_.run(
          Worker::read, [this, read = std::move(read)] { return read(reader_); },
          [this, bytes, done = std::move(done)](auto result) mutable {
            under_way_ -= bytes;
            if (result) {
              done(std::move(result));
            } else {
              postpone(result.error(), [done = std::move(done), error = result.error()]() mutable {
                done(std::unexpected(error));
              });
            }
            start_waiting();
          });
    });
    start_waiting();
  }

 private:
  using Action = std::move_only_function<void()>;

  void start_waiting();
  void postpone(const Error& error, Action action);

  Workers& workers_;
  const SegmentReader reader_;
  std::deque<Action> waiting_;
  std::vector<Action> failed_;
  Timer failure_timer_;
  size_t under_way_ = 0;
};

}  // namespace waybill::storage
