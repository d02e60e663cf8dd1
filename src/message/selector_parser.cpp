// Makes a selector's program, by recursive descent. selector.cpp runs it.
#include <algorithm>

#include "base/text.hpp"
#include "message/envelope.hpp"
#include "message/selector_tokens.hpp"

namespace waybill {
namespace {

class SelectorParser {
 public:
  using Program = Selector::Program;

  SelectorParser(Bytes text, std::vector<SelectorToken> tokens, Bytes prefix, bool converts)
      : text_(text), tokens_(std::move(tokens)), prefix_(prefix) {
    program_.converts = converts;
  }

  Result<Program> run() {
    require(disjunction(), Type::truth);
    if (next().kind != Kind::end) {
      expected("AND, OR or the end");
    }
    if (mistake_) {
      return std::unexpected(std::move(*mistake_));
    }
    program_.cost += program_.terms.size() / 8;
    for (const auto& steps : program_.patterns) {
      program_.cost += 1 + (steps.size() / 8);
    }
    return std::move(program_);
  }

 private:
  using Kind = SelectorToken::Kind;
  using Operation = Program::Operation;
  using Operator = std::pair<Bytes, Operation>;

  // As far as it is known without a message.
  enum class Type : uint8_t { any, truth, number, text };

  struct Operand {
    uint32_t term = 0;
    Type type = Type::any;
    size_t offset = 0;
  };

  // After a mistake all that follows is the end, so the descent unwinds by itself.
  const SelectorToken& next() const { return mistake_ ? tokens_.back() : tokens_[at_]; }

  bool take(Bytes symbol) {
    const bool is_there = next().is(symbol);
    at_ += is_there ? 1 : 0;
    return is_there;
  }

  std::optional<Operation> take_any(std::initializer_list<Operator> operators) {
    for (const auto& [symbol, operation] : operators) {
      if (take(symbol)) {
        return operation;
      }
    }
    return std::nullopt;
  }

  void refuse(size_t offset, Bytes what) {
    if (!mistake_) {
      mistake_ = selector_mistake(text_, offset, what).error();
    }
  }

  void expected(Bytes what) { refuse(next().offset, fmt::format("expected {}", what)); }

  void expect(Bytes symbol) {
    if (!take(symbol)) {
      expected(symbol);
    }
  }

  std::string expect_text() {
    if (next().kind != Kind::text) {
      expected("a text in single quotes");
      return {};
    }
    return tokens_[at_++].text;
  }

  Operand require(const Operand& operand, Type type) {
    constexpr std::array<Bytes, 4> names{"", "a condition", "a number", "a text"};
    const bool is_converted = program_.converts && operand.type == Type::text;
    if (operand.type != Type::any && operand.type != type && !is_converted) {
      refuse(operand.offset,
             fmt::format("expected {}, and this is {}", names.at(std::to_underlying(type)),
                         names.at(std::to_underlying(operand.type))));
    }
    return operand;
  }

  Operand add(const Program::Term& term, Type type, size_t offset) {
    if (program_.terms.size() == Selector::most_terms) {
      refuse(next().offset, fmt::format("it has more than {} terms", Selector::most_terms));
    }
    program_.terms.push_back(term);
    return {static_cast<uint32_t>(program_.terms.size() - 1), type, offset};
  }

  template <typename Item>
  static uint32_t keep(std::vector<Item>& items, Item item) {
    items.push_back(std::move(item));
    return static_cast<uint32_t>(items.size() - 1);
  }

  // Operands of one type, joined from the left.
  Operand chain(std::initializer_list<Operator> operators, Type type,
                Operand (SelectorParser::*part)()) {
    Operand left = (this->*part)();
    while (const auto operation = take_any(operators)) {
      require(left, type);
      left = add({*operation, left.term, require((this->*part)(), type).term}, type, left.offset);
    }
    return left;
  }

  Operand nested(Operand (SelectorParser::*part)()) {
    if (++depth_ > Selector::max_depth) {
      refuse(next().offset, fmt::format("it is nested more than {} deep", Selector::max_depth));
    }
    const Operand operand = (this->*part)();
    --depth_;
    return operand;
  }

  Operand disjunction() {
    return chain({{"OR", Operation::either}}, Type::truth, &SelectorParser::conjunction);
  }
  Operand conjunction() {
    return chain({{"AND", Operation::both}}, Type::truth, &SelectorParser::negation);
  }
  Operand sum() {
    return chain({{"+", Operation::add}, {"-", Operation::subtract}}, Type::number,
                 &SelectorParser::product);
  }
  Operand product() {
    return chain({{"*", Operation::multiply}, {"/", Operation::divide}}, Type::number,
                 &SelectorParser::factor);
  }

  Operand negated_if(bool is_negated, const Operand& operand) {
    return is_negated ? add({Operation::negation, operand.term}, Type::truth, operand.offset)
                      : operand;
  }

  Operand negation() {
    return take("NOT") ? negated_if(true, require(nested(&SelectorParser::negation), Type::truth))
                       : comparison();
  }

  Operand comparison() {
    const Operand left = sum();
    const auto condition = [&](Operation operation, uint32_t right, uint32_t item) {
      return add({operation, left.term, right, item}, Type::truth, left.offset);
    };
    if (const auto test = take_any({{"=", Operation::equal}, {"<>", Operation::unequal}})) {
      return condition(*test, sum().term, 0);
    }
    if (const auto test = take_any({{"<", Operation::less},
                                    {"<=", Operation::at_most},
                                    {">", Operation::greater},
                                    {">=", Operation::at_least}})) {
      require(left, Type::number);
      return condition(*test, require(sum(), Type::number).term, 0);
    }
    if (take("IS")) {
      const bool is_negated = take("NOT");
      expect("NULL");
      return negated_if(is_negated, condition(Operation::is_null, 0, 0));
    }
    const bool is_negated = take("NOT");
    if (take("BETWEEN")) {
      require(left, Type::number);
      const uint32_t low = require(sum(), Type::number).term;
      expect("AND");
      return condition(is_negated ? Operation::outside : Operation::between, low,
                       require(sum(), Type::number).term);
    }
    if (const auto test = take_any({{"IN", Operation::in}, {"LIKE", Operation::like}})) {
      require(left, Type::text);
      const uint32_t item = *test == Operation::in ? set() : pattern();
      return negated_if(is_negated, condition(*test, 0, item));
    }
    if (is_negated) {
      expected("BETWEEN, IN or LIKE");
    }
    return left;
  }

  uint32_t set() {
    expect("(");
    std::vector<std::string> texts{expect_text()};
    while (take(",")) {
      texts.push_back(expect_text());
    }
    expect(")");
    std::ranges::sort(texts);
    return keep(program_.sets, std::move(texts));
  }

  uint32_t pattern() {
    const size_t offset = next().offset;
    const std::string text = expect_text();
    std::string escape;
    if (take("ESCAPE")) {
      const size_t its_offset = next().offset;
      escape = expect_text();
      if (count_characters(escape) != 1) {
        refuse(its_offset, "an escape is one character");
      }
    }
    std::vector<int16_t> steps;
    for (Bytes rest = text; !rest.empty(); rest.remove_prefix(1)) {
      const bool is_escaped = !escape.empty() && rest.starts_with(escape);
      rest.remove_prefix(is_escaped ? escape.size() : 0);
      if (rest.empty()) {
        refuse(offset, "this pattern ends with its escape");
        break;
      }
      if (!is_escaped && (rest[0] == '%' || rest[0] == '_')) {
        steps.push_back(rest[0] == '%' ? Program::any_text : Program::any_character);
      } else {
        steps.push_back(static_cast<uint8_t>(rest[0]));
      }
    }
    return keep(program_.patterns, std::move(steps));
  }

  Operand factor() {
    const SelectorToken& token = next();
    if (take("-") || take("+")) {
      const uint32_t term = require(nested(&SelectorParser::factor), Type::number).term;
      return token.is("-") ? add({Operation::minus, term}, Type::number, token.offset)
                           : Operand{term, Type::number, token.offset};
    }
    if (take("(")) {
      const Operand inner = nested(&SelectorParser::disjunction);
      expect(")");
      return {inner.term, inner.type, token.offset};
    }
    if (take("TRUE") || take("FALSE")) {
      return add({.operation = Operation::constant, .constant = token.is("TRUE")}, Type::truth,
                 token.offset);
    }
    if (token.kind == Kind::end || token.kind == Kind::symbol) {
      expected(token.is("NULL") ? "a value; to test for none, write IS NULL" : "a value or a name");
      return {};
    }
    ++at_;
    if (token.kind == Kind::number) {
      return add({.operation = Operation::constant, .constant = token.number}, Type::number,
                 token.offset);
    }
    if (token.kind == Kind::text) {
      return add({.operation = Operation::text, .item = keep(program_.texts, token.text)},
                 Type::text, token.offset);
    }
    return add({.operation = Operation::name, .item = name(token)}, Type::any, token.offset);
  }

  uint32_t name(const SelectorToken& token) {
    const auto known = std::ranges::find(program_.names, token.text, &Program::Name::text);
    if (known != program_.names.end()) {
      return static_cast<uint32_t>(known - program_.names.begin());
    }
    if (program_.names.size() == Selector::most_names) {
      refuse(token.offset, fmt::format("it has more than {} names", Selector::most_names));
    }
    Program::Name made{token.text};
    for (const Bytes prefix : {prefix_, envelope::prefix}) {
      if (const auto field = envelope::field_of(token.text, prefix)) {
        made.aliases = {std::string(envelope::prefix) + *field, std::string(prefix) + *field};
        break;
      }
    }
    return keep(program_.names, std::move(made));
  }

  const Bytes text_;
  const std::vector<SelectorToken> tokens_;
  const Bytes prefix_;
  Program program_;
  std::optional<Error> mistake_;
  size_t at_ = 0;
  size_t depth_ = 0;
};

}  // namespace

Result<Selector> Selector::parse(Bytes text, Bytes envelope_prefix) {
  const bool converts = text.starts_with(converting_prefix);
  text.remove_prefix(converts ? converting_prefix.size() : 0);
  if (text.size() > max_size) {
    return selector_mistake(text, max_size, fmt::format("it is longer than {} bytes", max_size));
  }
  auto tokens = tokenize_selector(text);
  WAYBILL_TRY(tokens);
  Selector selector;
  if (tokens->size() > 1) {
    auto program = SelectorParser(text, std::move(*tokens), envelope_prefix, converts).run();
    WAYBILL_TRY(program);
    selector.program_ = std::make_shared<const Program>(std::move(*program));
  }
  return selector;
}

}  // namespace waybill
