// A contiguous queue of bytes that grows without clearing its memory. One thread at a time.
#pragma once

#include <memory>
#include <utility>

#include "base/bytes.hpp"

namespace waybill {

class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }

  char* data() { return begin_; }
  size_t size() const { return end_ - begin_; }
  bool empty() const { return begin_ == end_; }
  size_t capacity() const { return limit_ - memory_.get(); }
  Bytes view() const { return {begin_, size()}; }

  // Returns room for `size` more bytes. They count once commit() is told where they end.
  char* reserve(size_t size) {
    if (static_cast<size_t>(limit_ - end_) < size) [[unlikely]] {
      make_room(size);
    }
    return end_;
  }
  void commit(char* end) { end_ = end; }

  void append(Bytes bytes) { commit(put_bytes(reserve(bytes.size()), bytes)); }
  void append_varint(uint64_t value) { commit(put_varint(reserve(max_varint_size), value)); }

  template <typename T>
  void append_value(const T& value) {
    commit(put(reserve(sizeof value), value));
  }

  void consume(size_t size) {
    begin_ += size;
    if (empty()) {
      clear();
    }
  }

  void clear() { begin_ = end_ = memory_.get(); }
  void swap(Buffer& other) noexcept;

 private:
  void make_room(size_t wanted);

  std::unique_ptr<char[]> memory_;
  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace waybill
