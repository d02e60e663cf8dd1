// The words of a selector. Any thread.
#pragma once

#include "message/selector_program.hpp"

namespace waybill {

struct SelectorToken {
  enum class Kind : uint8_t { end, symbol, name, text, number };

  // A keyword counts as a symbol, and is in capitals.
  bool is(Bytes symbol) const { return kind == Kind::symbol && text == symbol; }

  Kind kind = Kind::end;
  size_t offset = 0;
  Bytes spelled;
  std::string text;  // without quotes
  Selector::Program::Value number;
};

// The last token is the end. A sign is never part of a number.
Result<std::vector<SelectorToken>> tokenize_selector(Bytes selector);

std::unexpected<Error> selector_mistake(Bytes selector, size_t offset, Bytes what);

}  // namespace waybill
