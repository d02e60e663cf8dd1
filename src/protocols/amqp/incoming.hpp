// A publish that is being put together from its frames. While they all lie in one read it only
// points at them. The engine's thread only.
#pragma once

#include "base/buffer.hpp"
#include "message/message.hpp"

namespace waybill::amqp {

class Incoming {
 public:
  enum class Awaits : uint8_t { method, header, body };

  // `assembling` is kept up to date with the body bytes that are copied here.
  explicit Incoming(size_t& assembling) : assembling_(assembling) {}
  Incoming(const Incoming&) = delete;
  ~Incoming() { clear(); }

  Awaits awaits() const { return awaits_; }
  bool mandatory() const { return mandatory_; }
  size_t body_size() const { return body_size_; }
  size_t missing() const { return body_size_ - body_.size(); }
  Message& message() { return message_; }

  void start(Bytes exchange, Bytes routing_key, bool mandatory) {
    message_.exchange = exchange;
    message_.routing_key = routing_key;
    message_.properties = {};
    message_.body = {};
    mandatory_ = mandatory;
    awaits_ = Awaits::header;
  }

  void set_header(Bytes properties, size_t body_size) {
    message_.properties = properties;
    body_size_ = body_size;
    awaits_ = Awaits::body;
  }

  void add_body(Bytes part) {
    if (part.size() == body_size_) [[likely]] {
      message_.body = part;
    } else {
      copy_body(part);
    }
  }

  // Undoes the last frame of a whole message, which will come again.
  void take_back(size_t part_size) {
    if (body_size_ == 0) {
      awaits_ = Awaits::header;
    } else if (part_size < body_size_) {
      body_.commit(body_.data() + body_.size() - part_size);
      assembling_ -= part_size;
    }
  }

  // Copies what it points at, before the read buffer is used for something else.
  void keep();

  void clear() {
    awaits_ = Awaits::method;
    if (body_.capacity() > 0) [[unlikely]] {
      assembling_ -= body_.size();
      body_ = {};
    }
  }

 private:
  void copy_body(Bytes part);

  Message message_;
  size_t body_size_ = 0;
  Awaits awaits_ = Awaits::method;
  bool mandatory_ = false;
  Buffer body_;
  Buffer kept_;
  size_t& assembling_;
};

}  // namespace waybill::amqp
