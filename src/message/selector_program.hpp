// A selector once it is parsed: a tree of terms, each after those that it is made of. Any thread.
#pragma once

#include <variant>
#include <vector>

#include "message/selector.hpp"

namespace waybill {

struct Selector::Program {
  // The first is SQL's NULL, which as a truth is "unknown".
  using Value = std::variant<std::monostate, bool, int64_t, double, Bytes>;

  enum class Operation : uint8_t {
    constant,
    text,  // `item` is among the texts, as it is among the names, sets and patterns below
    name,
    in,
    like,
    is_null,
    negation,
    minus,
    both,
    either,
    equal,
    unequal,
    less,
    at_most,
    greater,
    at_least,
    add,
    subtract,
    multiply,
    divide,
    between,  // `item` is the upper bound's term
    outside,
  };

  struct Term {
    Operation operation;
    uint32_t left = 0;
    uint32_t right = 0;
    uint32_t item = 0;
    Value constant;
  };

  struct Name {
    std::string text;
    std::vector<std::string> aliases;  // an envelope's header, with its hyphens
  };

  // A pattern has bytes, and these.
  static constexpr int16_t any_character = -1;
  static constexpr int16_t any_text = -2;

  std::vector<Term> terms;  // the last is the whole
  std::vector<Name> names;
  std::vector<std::string> texts;
  std::vector<std::vector<std::string>> sets;  // each in order
  std::vector<std::vector<int16_t>> patterns;
  size_t cost = 1;
  bool converts = false;
};

}  // namespace waybill
