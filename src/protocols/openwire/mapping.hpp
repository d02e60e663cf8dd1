// OpenWire's messages and destinations, to and from JMS's. One thread.
#pragma once

#include "protocols/jms/content.hpp"
#include "protocols/openwire/value.hpp"

namespace waybill::openwire {

using jms::Destination;

Result<std::vector<Destination>> read_destinations(const Value& destination);

// A destination as the wire has it.
class Address {
 public:
  Address() = default;
  explicit Address(const Destination& destination);
  Address(Type type, Bytes name) : type_(type), name_(name) {}

  // Null if this is empty. It lasts until this is changed or moved.
  Value value() const;
  bool is_temporary() const {
    return type_ == Type::temporary_queue || type_ == Type::temporary_topic;
  }

  bool operator==(const Address& other) const {
    return type_ == other.type_ && name_ == other.name_;
  }

 private:
  Type type_ = Type::null;
  std::string name_;
  mutable Value field_;
};

// What a client knows a message by.
struct MessageKey {
  static MessageKey read(const Value& message_id);
  // The one that an OpenWire producer gave it, or else one that follows from the broker's number.
  static MessageKey of(Bytes id, uint64_t number);

  uint64_t hash() const;

  Bytes connection;
  int64_t session = 0;
  int64_t producer = 0;
  int64_t sequence = 0;
  Bytes text;  // of an id that has another form
};

// It keeps its memory from one message to the next, and what it gives lasts until then.
class Mapper {
 public:
  // `body` is the message's content, unpacked.
  Result<jms::Content> read(const Value& message, Bytes body);

  // All but the id, the destinations and what belongs to one delivery.
  Draft<Type::message> write(const jms::Content& content);

 private:
  Result<> read_body(Type type, Bytes body, jms::Content& content);
  Bytes write_body(const jms::Content& content);
  Bytes write_properties(const jms::Content& content);

  Buffer id_;
  Buffer properties_;
  Buffer body_;
};

}  // namespace waybill::openwire
