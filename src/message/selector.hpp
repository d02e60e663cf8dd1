// A JMS message selector: a condition in a part of SQL-92, on a message's headers. docs/jms.md has
// the grammar. Any thread.
#pragma once

#include <memory>

#include "message/message.hpp"
#include "message/properties.hpp"

namespace waybill {

class Selector {
 public:
  struct Program;

  static constexpr size_t max_size = 32 * kib;
  static constexpr size_t most_terms = 4096;
  static constexpr size_t most_names = 128;
  static constexpr size_t max_depth = 64;
  // In front of a selector, as in ActiveMQ: a text that meets a number or a truth is read as one.
  static constexpr Bytes converting_prefix = "convert_string_expressions:";

  // A mistake gives `malformed`, with its position. `envelope_prefix` is the installation's.
  static Result<Selector> parse(Bytes text, Bytes envelope_prefix = {});

  // A selector that is blank, or was never parsed, takes all.
  bool is_blank() const { return program_ == nullptr; }
  // `earlier` counts the message's deliveries so far.
  bool matches(const Message& message, const Properties& properties, uint32_t earlier = 0) const;
  // About the work of one match, where a simple comparison is 1.
  size_t cost() const;

 private:
  std::shared_ptr<const Program> program_;
};

}  // namespace waybill
