// Buffers that connections borrow while they have bytes in hand, so that an idle one holds none.
// The event loop's thread only.
#pragma once

#include <vector>

#include "base/buffer.hpp"

namespace waybill::net {

class BufferPool {
 public:
  Buffer take() {
    if (buffers_.empty()) {
      return {};
    }
    Buffer buffer = std::move(buffers_.back());
    buffers_.pop_back();
    bytes_ -= buffer.capacity();
    return buffer;
  }

  void give_back(Buffer buffer) {
    if (buffer.capacity() > 0 && bytes_ + buffer.capacity() <= most_bytes) {
      bytes_ += buffer.capacity();
      buffer.clear();
      buffers_.push_back(std::move(buffer));
    }
  }

 private:
  static constexpr size_t most_bytes = 2 * mib;

  std::vector<Buffer> buffers_;
  size_t bytes_ = 0;
};

}  // namespace waybill::net
