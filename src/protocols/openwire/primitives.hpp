// OpenWire's typed values, as in properties and in the bodies of maps and streams, to and from the
// broker's tables. Any thread.
#pragma once

#include "base/buffer.hpp"
#include "message/field_table.hpp"

namespace waybill::openwire {

// These append a table's or an array's fields. A stream is values up to its end, with no count.
Result<> read_map(Bytes map, Buffer& table);
Result<> read_stream(Bytes stream, Buffer& array);

// A property cannot be a Java char, which in a body has the type of an unsigned short.
enum class Use : uint8_t { body, property };

void write_primitive(const Field& field, Use use, Buffer& out);

class MapWriter {
 public:
  MapWriter(Buffer& out, Use use) : out_(out), start_(out.size()), use_(use) {
    out.append_value(count_);
  }

  void add(const Field& field);
  void add_all(Table table);
  bool empty() const { return count_ == 0; }

 private:
  Buffer& out_;
  const size_t start_;
  const Use use_;
  uint32_t count_ = 0;
};

}  // namespace waybill::openwire
