// A publish encoded once, with the places that change from message to message.
#pragma once

#include <string>
#include <vector>

#include "generator/ledger.hpp"
#include "generator/uuid.hpp"
#include "wire/buffer.hpp"

namespace bench {

struct PublishTemplate {
  static constexpr size_t id_digits = 16;

  static uint64_t sequence_of(Bytes id) { return Stamp{.id = number(id, 16)}.sequence(); }

  void add_body(Bytes body) {
    stamp_at = bytes.size();
    bytes += body;
  }

  void add_id() {
    ids_at.push_back(bytes.size());
    bytes.append(id_digits, '0');
  }

  void write(Buffer& out, Stamp stamp) const {
    stamp.id &= stamp_mask.id;
    stamp.sent_ns &= stamp_mask.sent_ns;
    char* to = out.append(bytes);
    std::memcpy(to + stamp_at, &stamp, sizeof stamp);
    if (packet_id_at != 0) {
      store_be<2>(to + packet_id_at, stamp.sequence() % 65535 + 1);
    }
    for (size_t at : sequences_at) {
      store_be<4>(to + at, stamp.sequence());
    }
    for (size_t at : ids_at) {
      uint64_t id = stamp.id;
      for (size_t digit = id_digits; digit > 0; --digit) {
        to[at + digit - 1] = "0123456789abcdef"[id & 15];
        id >>= 4;
      }
    }
    for (size_t at : uuids_at) {
      write_uuid(to + at, stamp.id);
    }
  }

  std::string bytes;
  Stamp stamp_mask{.id = UINT64_MAX, .sent_ns = UINT64_MAX};  // the bits that are sent
  size_t stamp_at = 0;
  size_t packet_id_at = 0;           // MQTT only
  std::vector<size_t> sequences_at;  // AMQP 1.0 and OpenWire
  std::vector<size_t> ids_at;
  std::vector<size_t> uuids_at;
};

}  // namespace bench
