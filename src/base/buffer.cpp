#include "base/buffer.hpp"

#include <algorithm>

namespace waybill {

void Buffer::swap(Buffer& other) noexcept {
  std::swap(memory_, other.memory_);
  std::swap(begin_, other.begin_);
  std::swap(end_, other.end_);
  std::swap(limit_, other.limit_);
}

void Buffer::make_room(size_t wanted) {
  const size_t used = size();
  const size_t consumed = begin_ - memory_.get();
  // Sliding down only when that frees as much as it moves keeps appends linear.
  if (consumed >= used && used + wanted <= capacity()) {
    put_bytes(memory_.get(), view());
  } else {
    const size_t grown = std::max({used + wanted, 2 * used, size_t{256}});
    auto memory = std::make_unique_for_overwrite<char[]>(grown);
    put_bytes(memory.get(), view());
    memory_ = std::move(memory);
    limit_ = memory_.get() + grown;
  }
  begin_ = memory_.get();
  end_ = begin_ + used;
}

}  // namespace waybill
