// A message as JMS sees it, and the one mapping to and from how it is stored. docs/jms.md has the
// table. Any thread.
#pragma once

#include <optional>

#include "base/buffer.hpp"
#include "message/jms.hpp"
#include "protocols/jms/destination.hpp"

namespace waybill::jms {

inline constexpr Bytes java_object_type = "application/x-java-serialized-object";

// Views, but for `reply_to`. What is absent is empty or zero. Texts are in UTF-8.
struct Content {
  // The views last as long as the message's.
  static Content of(const Message& message);

  // Calls `visit(const Field&)` for each property that is the application's own, and so not for
  // those that stand for a member here.
  template <typename Visit>
  void for_each_property(Visit visit) const {
    for (const Field& field : properties) {
      if (!is_mapped_header(field.name)) {
        visit(field);
      }
    }
  }
  static bool is_mapped_header(Bytes name);

  BodyKind kind = BodyKind::bytes;
  // Of a map, the bytes of a Table, and of a stream, those of an Array. A Java char has the type
  // 'u' there. An object's are never looked at.
  Bytes body;
  Table properties;  // read them with for_each_property()

  Bytes message_id;  // these three may have any length
  Bytes correlation_id;
  Bytes type;
  std::optional<Destination> reply_to;
  bool is_persistent = false;
  std::optional<uint8_t> priority;  // JMS takes none for 4
  // In milliseconds since 1970.
  int64_t timestamp = 0;
  int64_t expiration = 0;
  int64_t delivery_time = 0;
  Bytes group_id;
  int32_t group_sequence = 0;  // a negative one closes the group

  // JMS has none of these. Each has at most 255 bytes.
  Bytes content_type;
  Bytes content_encoding;
  Bytes user_id;  // the engine checks it

  // Whatever else a protocol needs to give its own clients the message as it was sent. No other
  // protocol sees it. Its first byte says whose it is: 'A' for AMQP 1.0, 'O' for OpenWire.
  Bytes native;
};

// Makes stored messages, and keeps its memory from one to the next.
class Packer {
 public:
  // The message is valid until the next call, and for as long as the content's body is.
  Result<Message> pack(const Content& content, const Destination& to, Time now);

 private:
  Buffer properties_;
  Buffer headers_;
  Buffer annotations_;
  std::string body_;
};

}  // namespace waybill::jms
