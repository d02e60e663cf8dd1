// A frame from a client, as views into its input. Any thread.
#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "protocols/stomp/escapes.hpp"

namespace waybill::stomp {

enum class Command : uint8_t {
  send,
  ack,
  nack,
  subscribe,
  unsubscribe,
  begin,
  commit,
  abort,
  disconnect,
  connect,
  stomp,
};
inline constexpr std::array<Bytes, 11> command_names{
    "SEND",   "ACK",   "NACK",       "SUBSCRIBE", "UNSUBSCRIBE", "BEGIN",
    "COMMIT", "ABORT", "DISCONNECT", "CONNECT",   "STOMP"};

// The headers that never become headers of a message.
enum class Header : uint8_t {
  // Only the broker may put these on a MESSAGE.
  destination,
  content_length,
  subscription,
  message_id,
  ack,
  redelivered,
  ingress_timestamp,
  receipt,
  transaction,
  user_id,  // the first that a message keeps
  // The rest.
  destination_type,
  content_type,
  content_encoding,
  persistent,
  priority,
  correlation_id,
  reply_to,
  expiration,
  amqp_message_id,
  timestamp,
  type,
  app_id,
  other,
};
inline constexpr std::array<Bytes, std::to_underlying(Header::other)> header_names{
    "destination",
    "content-length",
    "subscription",
    "message-id",
    "ack",
    "redelivered",
    "ingress-timestamp",
    "receipt",
    "transaction",
    "user-id",
    "destination-type",
    "content-type",
    "content-encoding",
    "persistent",
    "priority",
    "correlation-id",
    "reply-to",
    "expiration",
    "amqp-message-id",
    "timestamp",
    "type",
    "app-id"};

constexpr Bytes name_of(Command command) {
  return command_names[std::to_underlying(command)];
}

constexpr Bytes name_of(Header header) {
  return header_names[std::to_underlying(header)];
}

constexpr bool is_brokers_own(Header header) {
  return header <= Header::user_id;
}

Header header_named(Bytes name);

class Frame {
 public:
  struct Other {
    Bytes name;
    Bytes value;
  };

  void clear() {
    present_ = 0;
    others_.clear();
  }
  // The first of a name counts.
  void add(Bytes name, Bytes value);
  // STOMP 1.0 lets spaces follow the colon.
  void trim_values();

  bool has(Header header) const { return (present_ >> std::to_underlying(header) & 1) != 0; }
  // It has no header that a message would keep.
  bool is_bare() const {
    return present_ >> std::to_underlying(Header::user_id) == 0 && others_.empty();
  }
  // Empty if absent.
  Bytes get(Header header) const {
    return has(header) ? values_[std::to_underlying(header)] : Bytes();
  }
  // The value must outlive the frame's use.
  void set(Header header, Bytes value) {
    present_ |= 1U << std::to_underlying(header);
    values_[std::to_underlying(header)] = value;
  }
  Result<Bytes> require(Header header) const {
    return has(header) ? Result<Bytes>(get(header)) : missing(name_of(header));
  }
  std::unexpected<Error> missing(Bytes name) const;

  // These are for the names that are not in Header.
  const std::vector<Other>& others() const { return others_; }
  std::optional<Bytes> find(Bytes name) const;
  Result<bool> flag(Bytes name, bool otherwise) const;

  Command command = Command::send;
  Bytes body;
  size_t size = 0;  // on the wire

 private:
  uint32_t present_ = 0;
  std::array<Bytes, header_names.size()> values_;
  std::vector<Other> others_;
};

// Python's spellings too, as in RabbitMQ.
inline bool is_true(Bytes value) {
  return value == "true" || value == "True";
}

std::unexpected<Error> invalid_header(Bytes name, Bytes value, Bytes expected);

}  // namespace waybill::stomp
