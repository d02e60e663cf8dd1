// The one message model, as views into a network buffer or a stored record. Any thread.
#pragma once

#include <utility>

#include "base/clock.hpp"
#include "message/field_table.hpp"

namespace waybill {

struct Message {
  Bytes exchange;     // at most 255 bytes
  Bytes routing_key;  // likewise
  Bytes properties;   // encoded: see Properties
  Bytes body;
  Table annotations;  // the broker's own notes, which no client sets or sees
  Time arrived;

  size_t encoded_size() const {
    return fixed_size + exchange.size() + routing_key.size() + annotations.bytes().size() +
           properties.size() + body.size();
  }

  void encode(char* to) const {
    to = put(to, milliseconds_of(arrived));
    to = put(to, static_cast<uint32_t>(annotations.bytes().size()));
    to = put(to, static_cast<uint32_t>(properties.size()));
    to = put_short_string(to, exchange);
    to = put_short_string(to, routing_key);
    to = put_bytes(to, annotations.bytes());
    to = put_bytes(to, properties);
    put_bytes(to, body);
  }

  std::string encode() const {
    std::string encoded(encoded_size(), '\0');
    encode(encoded.data());
    return encoded;
  }

  // The bytes must come from encode().
  [[gnu::always_inline]] static Message decode(Bytes encoded) {
    const char* at = encoded.data() + 16;
    const auto take = [&](size_t size) { return Bytes(std::exchange(at, at + size), size); };
    const Bytes exchange = take(static_cast<uint8_t>(*at++));
    const Bytes routing_key = take(static_cast<uint8_t>(*at++));
    const Table annotations(take(size_of_annotations_in(encoded)));
    const Bytes properties = take(load<uint32_t>(encoded.data() + 12));
    return {exchange,    routing_key,
            properties,  Bytes(at, encoded.data() + encoded.size()),
            annotations, Time(Duration(load<int64_t>(encoded.data())))};
  }

  // These two are quicker than decode().
  static size_t size_of_annotations_in(Bytes encoded) { return load<uint32_t>(encoded.data() + 8); }
  static Table annotations_in(Bytes encoded) {
    const char* at = encoded.data() + 16;
    at += 1 + static_cast<uint8_t>(*at);
    at += 1 + static_cast<uint8_t>(*at);
    return Table(Bytes(at, size_of_annotations_in(encoded)));
  }

 private:
  static constexpr size_t fixed_size = 8 + 4 + 4 + 1 + 1;
};

}  // namespace waybill
