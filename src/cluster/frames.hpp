// What two engines say to each other. A frame is its size, its type and its fields, with numbers as
// they lie in memory. Both ends have proved themselves, and speak the same version. Any thread.
#pragma once

#include "base/buffer.hpp"
#include "base/error.hpp"
#include "engine/consumer.hpp"
#include "message/message.hpp"

namespace waybill::cluster {

inline constexpr uint32_t link_version = 1;

enum class Type : uint8_t {
  beat,

  // From the engine that dialled.
  hello,        // version, run, home, node
  parcels,      // each with its id, and whether it may have been sent before
  enter,        // client, user, host
  leave,        // client
  congestion,   // client, whether
  name,         // client, whether it has taken it, its name
  secure,       // client, number
  question,     // client, Request, its fields
  open,         // client, session, its number
  close,        // session, whether its client has finished
  window,       // session, count
  subscribe,    // queue, session, a consumer's terms: for one that an earlier link had
  credit,       // session, tag, Credit
  cancel,       // session, tag
  settlements,  // those of a turn, so that no queue runs while only some of them are back
  // And only to the main engine.
  has_definitions,  // version
  queue_ended,      // queue, user
  barrier,          // number
  report,           // number, queues
  reply,            // number, an outcome

  // From the journal that was dialled.
  welcome,    // run
  leaving,    // it takes no new work, and soon closes
  stored,     // the last parcel's id, Room
  answer,     // client, Verdict, its fields or its error
  secured,    // client, number
  expelled,   // client, error
  delivery,   // session, the consumer's tag, a delivery
  cancelled,  // session, tag
  ran_dry,    // session, tag, the grant of its credit
  timed_out,  // session, error
  // And only from the main engine.
  snapshot,        // version, all documents
  changes,         // version, documents
  barrier_passed,  // number
  refresh,         // number
  inquiry,         // number, question
};

// A client has one of these open at a time.
enum class Request : uint8_t {
  declare_exchange,
  declare_queue,
  delete_exchange,
  change_binding,
  take_name,
  // These start with a queue's id.
  delete_queue,
  census,
  purge,
  consume,
  get,
  // These may not be repeated.
  publish,
  commit,
};

constexpr bool names_queue(Request request) {
  return request >= Request::delete_queue && request <= Request::get;
}

enum class Verdict : uint8_t {
  done,
  failed,
  gone,  // the queue, and by now every engine knows that
};

// Whether a journal takes more parcels.
enum class Room : uint8_t { free, busy, full };

// Of deliveries whose tags follow each other.
struct Settlement {
  uint64_t session = 0;
  uint64_t first = 0;
  uint64_t last = 0;
  engine::Outcome outcome{};
};

// Appends fields.
class Writer {
 public:
  explicit Writer(Buffer& out) : out_(out) {}

  template <typename... Values>
  Writer& values(const Values&... each) {
    static_assert((std::is_trivially_copyable_v<Values> && ...));
    (out_.append_value(each), ...);
    return *this;
  }
  Writer& raw(Bytes bytes) {
    out_.append(bytes);
    return *this;
  }
  Writer& text(Bytes bytes) { return values(static_cast<uint32_t>(bytes.size())).raw(bytes); }
  Writer& message(const Message& message) {
    const size_t size = message.encoded_size();
    values(static_cast<uint32_t>(size));
    char* to = out_.reserve(size);
    message.encode(to);
    out_.commit(to + size);
    return *this;
  }
  Writer& error(const Error& error) {
    return values(error.code).text(error.text).values(error.catalogued);
  }

 protected:
  Buffer& out_;
};

// The frame ends when this does.
class Frame : public Writer {
 public:
  static constexpr size_t header_size = sizeof(uint32_t) + sizeof(Type);

  Frame(Buffer& out, Type type) : Writer(out), start_(out.size()) { values(uint32_t{}, type); }
  Frame(const Frame&) = delete;
  ~Frame() { put(out_.data() + start_, static_cast<uint32_t>(size())); }

  size_t size() const { return out_.size() - start_; }

 private:
  const size_t start_;
};

// Takes fields as Writer gave them.
class Reader : public ByteReader {
 public:
  using ByteReader::ByteReader;

  uint64_t id() { return read<uint64_t>(); }
  bool flag() { return read<uint8_t>() != 0; }
  Bytes text() { return bytes(read<uint32_t>()); }
  Message message() {
    const Bytes encoded = text();
    return ok() ? Message::decode(encoded) : Message();
  }
  Error error() {
    return {.code = read<Errc>(), .text = std::string(text()), .catalogued = read<ErrorCode>()};
  }
};

}  // namespace waybill::cluster
