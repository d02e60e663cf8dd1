// Views of bytes, and the integer encodings that the wire and the disk use. Any thread.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace waybill {

// Stored formats copy integers as they lie in memory.
static_assert(std::endian::native == std::endian::little);

using Bytes = std::string_view;

inline constexpr Bytes byte_order_mark = "\xef\xbb\xbf";  // in UTF-8

inline constexpr size_t kib = 1024;
inline constexpr size_t mib = 1024 * kib;
inline constexpr size_t max_varint_size = 10;

template <typename T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <std::unsigned_integral T>
T load_big(const char* from) {
  return std::byteswap(load<T>(from));
}

// Each `put` writes at `to`, which must have the room, and returns the end of what it wrote.
template <typename T>
char* put(char* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

template <std::unsigned_integral T>
char* put_big(char* to, T value) {
  return put(to, std::byteswap(value));
}

// Names are short, and a call of memcpy or memcmp would cost more than the work. So this covers up
// to 16 bytes with pieces that may overlap, and gives `visit` the type and the offset of each.
inline constexpr size_t short_size = 16;
template <typename Visit>
[[gnu::always_inline]] inline void for_each_piece(size_t size, Visit visit) {
  if (size >= 8) {
    visit(uint64_t{}, 0);
    visit(uint64_t{}, size - 8);
  } else if (size >= 4) {
    visit(uint32_t{}, 0);
    visit(uint32_t{}, size - 4);
  } else if (size > 0) {
    visit(uint8_t{}, 0);
    visit(uint8_t{}, size / 2);
    visit(uint8_t{}, size - 1);
  }
}

[[gnu::always_inline]] inline bool same_bytes(Bytes one, Bytes other) {
  if (one.size() != other.size() || one.size() > short_size) {
    return one == other;
  }
  uint64_t difference = 0;
  for_each_piece(one.size(), [&]<typename Piece>(Piece, size_t at) {
    difference |= load<Piece>(one.data() + at) ^ load<Piece>(other.data() + at);
  });
  return difference == 0;
}

[[gnu::always_inline]] inline char* put_bytes(char* to, Bytes bytes) {
  if (bytes.empty()) {
    return to;
  }
  if (bytes.size() > short_size) {
    std::memcpy(to, bytes.data(), bytes.size());
  } else {
    for_each_piece(bytes.size(), [&]<typename Piece>(Piece, size_t at) {
      put(to + at, load<Piece>(bytes.data() + at));
    });
  }
  return to + bytes.size();
}

// At most 255 bytes, behind their length.
[[gnu::always_inline]] inline char* put_short_string(char* to, Bytes text) {
  return put_bytes(put(to, static_cast<uint8_t>(text.size())), text);
}

inline char* put_varint(char* to, uint64_t value) {
  for (; value >= 0x80; value >>= 7) {
    *to++ = static_cast<char>(value | 0x80);
  }
  *to++ = static_cast<char>(value);
  return to;
}

// A difference as a number that is small whichever way it goes.
constexpr uint64_t to_zigzag(uint64_t difference) {
  return difference << 1 ^ -(difference >> 63);
}

constexpr uint64_t from_zigzag(uint64_t zigzag) {
  return zigzag >> 1 ^ -(zigzag & 1);
}

// Reads untrusted bytes. A read past the end gives zero or nothing and clears ok(), so a decoder
// reads all its fields and checks once.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  bool at_end() const { return rest_.empty(); }
  bool finished() const { return ok_ && at_end(); }
  Bytes rest() const { return rest_; }

  void fail() {
    ok_ = false;
    rest_ = {};
  }

  Bytes bytes(size_t size) {
    if (size > rest_.size()) [[unlikely]] {
      fail();
      return {};
    }
    const Bytes taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename T>
  T read() {
    const Bytes raw = bytes(sizeof(T));
    return raw.empty() ? T{} : load<T>(raw.data());
  }

  template <std::unsigned_integral T>
  T big() {
    return std::byteswap(read<T>());
  }

  Bytes short_string() { return bytes(read<uint8_t>()); }
  Bytes long_string() { return bytes(big<uint32_t>()); }

  uint64_t varint() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = read<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) {
        return value;
      }
    }
    fail();
    return 0;
  }

 private:
  Bytes rest_;
  bool ok_ = true;
};

}  // namespace waybill
