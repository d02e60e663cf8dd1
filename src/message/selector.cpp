// Runs a selector's program, in SQL's logic of true, false and unknown.
#include <algorithm>

#include <boost/container/small_vector.hpp>

#include "base/text.hpp"
#include "message/jms.hpp"
#include "message/selector_program.hpp"

namespace waybill {
namespace {

using Program = Selector::Program;
using Value = Program::Value;
using Operation = Program::Operation;

// For all the patterns of one match, since a header may be megabytes long.
constexpr int64_t most_pattern_steps = 1'000'000;

bool is_null(const Value& value) {
  return value.index() == 0;
}

std::optional<double> real_in(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) {
    return static_cast<double>(*whole);
  }
  const auto* real = std::get_if<double>(&value);
  return real != nullptr ? std::optional(*real) : std::nullopt;
}

Value value_of(const Field& field) {
  if (field.is_text() || field.type == 'x') {
    return field.value;
  }
  if (const auto whole = field.integer()) {
    return *whole;
  }
  if (const auto real = field.real()) {
    return *real;
  }
  if (field.type == 'T') {
    return static_cast<int64_t>(load_big<uint64_t>(field.value.data()) * 1000);
  }
  const auto truth = field.boolean();
  return truth ? Value(*truth) : Value();
}

Value converted(Bytes text) {
  constexpr size_t longest_number = 64;
  if (text.size() > longest_number) {
    return text;
  }
  if (const auto whole = parse_number<int64_t>(text)) {
    return *whole;
  }
  if (const auto real = parse_number<double>(text)) {
    return *real;
  }
  return text == "true" || text == "false" ? Value(text == "true") : Value(text);
}

// As in Java, a long wraps round.
Value calculate_whole(Operation operation, int64_t left, int64_t right) {
  const auto one = static_cast<uint64_t>(left);
  const auto other = static_cast<uint64_t>(right);
  switch (operation) {
    case Operation::add:
      return static_cast<int64_t>(one + other);
    case Operation::subtract:
      return static_cast<int64_t>(one - other);
    case Operation::multiply:
      return static_cast<int64_t>(one * other);
    default:
      if (right == 0) {
        return {};
      }
      return right == -1 ? static_cast<int64_t>(0 - one) : left / right;
  }
}

Value calculate(Operation operation, const Value& left, const Value& right) {
  if (std::holds_alternative<int64_t>(left) && std::holds_alternative<int64_t>(right)) {
    return calculate_whole(operation, std::get<int64_t>(left), std::get<int64_t>(right));
  }
  const auto one = real_in(left);
  const auto other = real_in(right);
  if (!one || !other) {
    return {};
  }
  switch (operation) {
    case Operation::add:
      return *one + *other;
    case Operation::subtract:
      return *one - *other;
    case Operation::multiply:
      return *one * *other;
    default:
      return *one / *other;
  }
}

bool satisfies(Operation operation, std::partial_ordering order) {
  switch (operation) {
    case Operation::equal:
      return std::is_eq(order);
    case Operation::unequal:
      return std::is_neq(order);
    case Operation::less:
      return std::is_lt(order);
    case Operation::at_most:
      return std::is_lteq(order);
    case Operation::greater:
      return std::is_gt(order);
    default:
      return std::is_gteq(order);
  }
}

// `decisive` is true for OR, and false for AND.
Value join(bool decisive, const Value& left, const Value& right) {
  if (left == Value(decisive) || right == Value(decisive)) {
    return decisive;
  }
  return left == Value(!decisive) && right == Value(!decisive) ? Value(!decisive) : Value();
}

class Evaluation {
 public:
  Evaluation(const Program& program, const Message& message, const Properties& properties,
             uint32_t earlier)
      : program_(program),
        message_(message),
        properties_(properties),
        earlier_(earlier),
        named_(program.names.size()) {}

  bool holds() { return plain(static_cast<uint32_t>(program_.terms.size() - 1)) == Value(true); }

 private:
  // For where a text is of no use.
  Value plain(uint32_t term) { return plain(value(term)); }
  Value plain(const Value& value) const {
    const auto* text = std::get_if<Bytes>(&value);
    return program_.converts && text != nullptr ? converted(*text) : value;
  }

  Value value(uint32_t number) {
    const Program::Term& term = program_.terms[number];
    switch (term.operation) {
      case Operation::constant:
        return term.constant;
      case Operation::text:
        return Bytes(program_.texts[term.item]);
      case Operation::name: {
        std::optional<Value>& known = named_[term.item];
        return known ? *known : known.emplace(look_up(program_.names[term.item]));
      }
      case Operation::in:
      case Operation::like:
        return test_text(term, value(term.left));
      case Operation::is_null:
        return is_null(value(term.left));
      case Operation::negation: {
        const Value truth = plain(term.left);
        return std::holds_alternative<bool>(truth) ? Value(!std::get<bool>(truth)) : Value();
      }
      case Operation::minus:
        return calculate(Operation::multiply, plain(term.left), int64_t{-1});
      case Operation::both:
      case Operation::either: {
        const bool decisive = term.operation == Operation::either;
        const Value left = plain(term.left);
        return left == Value(decisive) ? left : join(decisive, left, plain(term.right));
      }
      case Operation::between:
      case Operation::outside:
        return test_range(term);
      default:
        return term.operation >= Operation::add
                   ? calculate(term.operation, plain(term.left), plain(term.right))
                   : compare(term.operation, value(term.left), value(term.right));
    }
  }

  // Values of unlike types are neither equal nor unequal.
  Value compare(Operation operation, const Value& left, const Value& right) const {
    if (is_null(left) || is_null(right)) {
      return {};
    }
    const bool is_equality = operation <= Operation::unequal;
    const bool are_alike = is_equality && left.index() == right.index();
    const Value one = are_alike ? left : plain(left);
    const Value other = are_alike ? right : plain(right);
    if (one.index() == other.index() && (is_equality || real_in(one))) {
      return satisfies(operation, one <=> other);
    }
    const auto first = real_in(one);
    const auto second = real_in(other);
    return first && second && satisfies(operation, *first <=> *second);
  }

  Value test_range(const Program::Term& term) {
    const bool is_outside = term.operation == Operation::outside;
    const Value tested = value(term.left);
    return join(
        is_outside,
        compare(is_outside ? Operation::less : Operation::at_least, tested, value(term.right)),
        compare(is_outside ? Operation::greater : Operation::at_most, tested, value(term.item)));
  }

  Value test_text(const Program::Term& term, const Value& tested) {
    const auto* text = std::get_if<Bytes>(&tested);
    if (text == nullptr) {
      return is_null(tested) ? Value() : Value(false);
    }
    if (term.operation == Operation::in) {
      return std::ranges::binary_search(program_.sets[term.item], *text, std::less());
    }
    return is_like(*text, program_.patterns[term.item]);
  }

  // On a mismatch only the latest % takes one character more, which is all that can help.
  Value is_like(Bytes text, const std::vector<int16_t>& pattern) {
    const auto after_character = [&](size_t at) {
      for (++at; at < text.size() && (text[at] & 0xc0) == 0x80; ++at) {
        --steps_left_;
      }
      return at;
    };
    size_t step = 0;
    size_t resumed_step = 0;
    size_t resumed_at = 0;
    for (size_t at = 0; at < text.size();) {
      const int16_t wanted = step < pattern.size() ? pattern[step] : INT16_MAX;
      if (--steps_left_ < 0) {
        return {};
      }
      if (wanted == Program::any_text) {
        resumed_step = ++step;
        resumed_at = at;
        if (step == pattern.size()) {
          return true;
        }
      } else if (wanted == Program::any_character || wanted == static_cast<uint8_t>(text[at])) {
        at = wanted == Program::any_character ? after_character(at) : at + 1;
        ++step;
      } else if (resumed_step > 0) {
        step = resumed_step;
        at = resumed_at = after_character(resumed_at);
      } else {
        return false;
      }
    }
    return std::ranges::all_of(std::span(pattern).subspan(step),
                               [](int16_t wanted) { return wanted == Program::any_text; });
  }

  Value look_up(const Program::Name& name) const {
    if (name.text.starts_with("JMS")) {
      if (const Value known = look_up_jms(name.text); !is_null(known)) {
        return known;
      }
    }
    for (const Field& header : properties_.headers()) {
      if (header.name == name.text || std::ranges::count(name.aliases, header.name) > 0) {
        return value_of(header);
      }
    }
    return {};
  }

  Value look_up_jms(Bytes name) const {
    using Pairing = std::pair<Bytes, Property>;
    for (const auto& [its_name, property] :
         {Pairing{jms::header::message_id, Property::message_id},
          Pairing{jms::header::correlation_id, Property::correlation_id},
          Pairing{jms::header::type, Property::type}, Pairing{"JMSXUserID", Property::user_id},
          Pairing{"JMSXAppID", Property::app_id}}) {
      if (name == its_name && properties_.has(property)) {
        return properties_.get(property);
      }
    }
    if (name == "JMSDeliveryMode") {
      return Bytes(properties_.persistent() ? "PERSISTENT" : "NON_PERSISTENT");
    }
    if (name == "JMSPriority") {
      return int64_t{properties_.has(Property::priority) ? properties_.priority()
                                                         : jms::default_priority};
    }
    if (name == "JMSTimestamp") {
      return jms::timestamp_of(message_, properties_);
    }
    if (name == "JMSExpiration") {
      return jms::expiration_of(message_, properties_);
    }
    if (name == "JMSXDeliveryCount") {
      return int64_t{earlier_} + 1;
    }
    return name == "JMSRedelivered" ? Value(earlier_ > 0) : Value();
  }

  const Program& program_;
  const Message& message_;
  const Properties& properties_;
  const uint32_t earlier_;
  boost::container::small_vector<std::optional<Value>, 8> named_;
  int64_t steps_left_ = most_pattern_steps;
};

}  // namespace

bool Selector::matches(const Message& message, const Properties& properties,
                       uint32_t earlier) const {
  return is_blank() || Evaluation(*program_, message, properties, earlier).holds();
}

size_t Selector::cost() const {
  return is_blank() ? 1 : program_->cost;
}

}  // namespace waybill
