// Encodes AMQP 1.0's values at the end of a buffer. Any thread.
#pragma once

#include <span>

#include "base/buffer.hpp"
#include "protocols/amqp1/value.hpp"

namespace waybill::amqp1 {

class Writer {
 public:
  explicit Writer(Buffer& out) : out_(out) {}

  // One whole value that is encoded already.
  Writer& raw(Bytes encoded) {
    out_.append(encoded);
    ++count_;
    return *this;
  }
  Writer& copy(const Value& value) { return value.is_null() ? null() : raw(value.encoded); }
  // For the types of a fixed size, whose bytes these are.
  Writer& fixed(Type type, Bytes bytes) {
    out_.append_value(type);
    return raw(bytes);
  }
  template <std::unsigned_integral T>
  Writer& number(Type type, T value) {
    out_.append_value(type);
    out_.append_value(std::byteswap(value));
    ++count_;
    return *this;
  }

  Writer& null() { return raw("\x40"); }
  Writer& boolean(bool value) { return raw(value ? "\x41" : "\x42"); }
  Writer& string(Bytes text) { return announce(Type::string, text.size()).raw(text); }
  Writer& symbol(Bytes text) { return announce(Type::symbol, text.size()).raw(text); }
  Writer& binary(Bytes bytes) { return announce(Type::binary, bytes.size()).raw(bytes); }

  // What stands before the bytes of a binary, a string or a symbol.
  Writer& announce(Type type, size_t size) {
    if (size <= UINT8_MAX) {
      out_.append_value(static_cast<uint8_t>(std::to_underlying(type) - 0x10));
      out_.append_value(static_cast<uint8_t>(size));
    } else {
      out_.append_value(type);
      out_.append_value(std::byteswap(static_cast<uint32_t>(size)));
    }
    return *this;
  }

  // Describes the next value.
  Writer& describe(Descriptor descriptor) {
    out_.append(Bytes("\0\x53", 2));
    out_.append_value(descriptor);
    return *this;
  }

  // `fill` gets a writer for the items.
  template <typename Fill>
  Writer& compound(Type type, const Fill& fill) {
    out_.append_value(type);
    const size_t start = out_.size();
    out_.append_value(uint64_t{0});
    Writer items(out_);
    fill(items);
    const auto size = static_cast<uint32_t>(out_.size() - start - sizeof(uint32_t));
    put_big(put_big(out_.data() + start, size), items.count_);
    ++count_;
    return *this;
  }
  template <typename Fill>
  Writer& list(const Fill& fill) {
    return compound(Type::list, fill);
  }
  template <typename Fill>
  Writer& map(const Fill& fill) {
    return compound(Type::map, fill);
  }

  // Each of at most 255 bytes.
  Writer& symbols(std::span<const Bytes> names) {
    return compound(Type::array, [&](Writer& items) {
      out_.append("\xa3");
      for (const Bytes name : names) {
        out_.append_value(static_cast<uint8_t>(name.size()));
        items.raw(name);
      }
    });
  }

 private:
  Buffer& out_;
  uint32_t count_ = 0;
};

}  // namespace waybill::amqp1
