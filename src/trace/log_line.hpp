// The lines of the trace log. They are put together by hand, since there may be a million a second.
// Any thread.
#pragma once

#include "base/buffer.hpp"
#include "trace/settings.hpp"

namespace waybill::trace {

// A longer value is cut between characters, and ends in "…".
inline constexpr size_t most_logged_bytes = 1024;

struct Broker {
  std::string host;
  std::string id;
};

// All that a line says of a message.
struct Subject {
  MessageId origin{};
  Properties properties;
  size_t body_size = 0;
};

// What happened to it. What is empty or zero is left out, but for the address.
struct News {
  Bytes text;
  Bytes address;
  std::optional<Bytes> user;
  uint64_t attempt = 0;
  Bytes cause;
  Time due;
  uint64_t count = 0;
  Bytes other_node;
};

class LineFormat {
 public:
  // A message's part of a line, kept for events that come without the message.
  struct Note {
    std::string headers;
    std::string identity;
  };

  LineFormat(const Broker& broker, Settings settings);

  // Each appends one line of valid JSON, whatever bytes the values have.
  void write(Buffer& out, const News& news, const Subject& subject, Time now) const;
  void write(Buffer& out, const News& news, const Note& note, Time now) const;

  void take_note(Note& note, const Subject& subject);

 private:
  void put_opening(Buffer& out, const News& news) const;
  void put_headers(Buffer& out, const Subject& subject) const;
  void put_identity(Buffer& out, const Subject& subject) const;

  Settings settings_;
  Buffer constants_;
  Buffer scratch_;
};

}  // namespace waybill::trace
