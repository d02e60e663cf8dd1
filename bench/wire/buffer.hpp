// A queue of bytes, contiguous in memory.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "wire/encoding.hpp"

namespace bench {

class Buffer {
 public:
  size_t size() const { return end_ - begin_; }
  bool empty() const { return end_ == begin_; }
  Bytes view() const { return {data_.data() + begin_, size()}; }

  // Returns room for `count` more bytes, which `commit` then adds to the queue.
  char* reserve(size_t count) {
    if (data_.size() - end_ < count) {
      make_room(count);
    }
    return data_.data() + end_;
  }

  void commit(size_t count) { end_ += count; }

  // Returns the copy, so that the caller can patch it.
  char* append(Bytes bytes) {
    char* at = reserve(bytes.size());
    std::memcpy(at, bytes.data(), bytes.size());
    commit(bytes.size());
    return at;
  }

  void consume(size_t count) {
    begin_ += count;
    if (begin_ == end_) {
      begin_ = 0;
      end_ = 0;
    }
  }

 private:
  void make_room(size_t count) {
    if (begin_ > 0) {
      std::memmove(data_.data(), data_.data() + begin_, size());
    }
    end_ = size();
    begin_ = 0;
    size_t wanted = 2 * end_ + count;
    if (data_.size() < wanted) {
      data_.resize(std::max(wanted, data_.size() * 3 / 2));
    }
  }

  std::vector<char> data_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace bench
