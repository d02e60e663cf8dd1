// What the parts of an OpenWire connection share: writing commands, answers and exceptions. The
// engine's thread only.
#pragma once

#include "protocols/jms/wire.hpp"
#include "protocols/openwire/encoder.hpp"

namespace waybill::openwire {

using protocols::as_step;
using protocols::Step;

// A consumer's or a producer's id within its connection: its session's number, and its own.
using Number = std::pair<int64_t, int64_t>;

inline Number number_of(const Value& id) {
  return {id[Name::session].number, id[Name::value].number};
}

class Wire : public jms::Wire {
 public:
  void write(const Value& command) {
    if (!has_left()) [[likely]] {
      encoder_.encode(command, output());
    }
  }
  // To the client's ExceptionListener. The connection stays open.
  void report(const Error& error, Bytes exception_class = {});
  // For one that takes what it has not asked for, and has long stopped reading.
  void drop_if_deaf();

 protected:
  using jms::Wire::Wire;

  // If the command asks for an answer, that leaves once all that came before it is safe.
  void answer(const Value& command);
  void answer(const Value& command, const Error& error, Bytes exception_class = {});

  Encoder encoder_;

 private:
  bool has_reported_ = false;
};

}  // namespace waybill::openwire
