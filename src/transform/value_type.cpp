#include "transform/value_type.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/text.hpp"
#include "transform/charset.hpp"
#include "transform/decimal.hpp"
#include "transform/formats.hpp"

namespace waybill::transform {
namespace {

std::unexpected<Error> is_not(const Node& value, Bytes what, Bytes hint = {}) {
  return fail(ErrorCode::invalid_document, "has '{}', which is not {}{}", shown(value.text()), what,
              hint);
}

std::optional<bool> truth_in(Bytes text) {
  static constexpr std::array<std::u32string_view, 10> words{
      U"false", U"true", U"no", U"yes", U"0", U"1", U"нет", U"да", U"ложь", U"истина"};
  std::u32string lower;
  while (!text.empty() && lower.size() < 8) {
    const char32_t letter = take_character(text);
    const bool is_capital =
        (letter >= U'A' && letter <= U'Z') || (letter >= U'А' && letter <= U'Я');
    lower += is_capital ? letter + 32 : letter;
  }
  const auto* found = std::ranges::find(words, lower);
  return found != words.end() ? std::optional((found - words.begin()) % 2 == 1) : std::nullopt;
}

}  // namespace

ValueType::ValueType(Options& options, char decimal_mark)
    : name_(
          options.choice<Name>("type", {"string", "number", "integer", "boolean", "date", "any"})),
      decimal_mark_(read_decimal_mark(options, "decimal").value_or(decimal_mark)),
      format_texts_(options.texts("format")) {
  for (const std::string& text : format_texts_) {
    formats_.push_back(options.take("format", DateFormat::parse(text)).value_or(DateFormat()));
    if (!formats_.back().has_date()) {
      options.complain("format", "must have a year, a month (MM) and a day");
    }
  }
  if (const auto text = options.text("output-format")) {
    output_format_ = options.take("output-format", DateFormat::parse(*text));
  }
  if (name_ != Name::date && (output_format_ || !formats_.empty())) {
    options.complain(output_format_ ? "output-format" : "format", "needs type: date");
  }
}

Result<Node*> ValueType::apply(const Node& value, Tree& tree) const {
  if (!name_ || is_any() || value.is_null()) {
    return &tree.copy(value);
  }
  if (!value.is_scalar()) {
    return fail(ErrorCode::invalid_document, "is {}, where one value is expected",
                value.is_list() ? "a list" : "an object");
  }
  if (name_ == Name::string) {
    return &tree.make(Kind::text, value.line(), value.text());
  }
  const Bytes text = trimmed(value.text());
  if (text.empty()) {
    return &tree.make(Kind::null, value.line());
  }
  if (name_ != Name::boolean) {
    return name_ == Name::date ? to_date(value, tree) : to_number(value, tree);
  }
  const auto truth = truth_in(text);
  if (!truth) {
    return is_not(value, "true or false");
  }
  return &tree.make(Kind::boolean, value.line(), *truth ? "true" : "false");
}

Result<Node*> ValueType::to_number(const Node& value, Tree& tree) const {
  const auto number = number_in(value, decimal_mark_);
  if (!number) {
    return is_not(value, "a number", hint_on_mark(value.text(), decimal_mark_));
  }
  Bytes spelled = *number;
  if (name_ == Name::integer) {
    // An exponent here is mostly a long code whose last digits a spreadsheet has dropped.
    const size_t point = std::min(spelled.find_first_of(".eE"), spelled.size());
    if (spelled.find_first_not_of(".0", point) != Bytes::npos) {
      return is_not(value, "an integer written in full");
    }
    spelled = spelled.substr(0, point);
  }
  return &tree.make(Kind::number, value.line(), tree.keep(spelled));
}

Result<Node*> ValueType::to_date(const Node& value, Tree& tree) const {
  const Bytes text = trimmed(value.text());
  auto moment = formats_.empty() ? Moment::from_iso(text) : std::nullopt;
  for (size_t at = 0; at < formats_.size() && !moment; ++at) {
    moment = formats_[at].read(text);
  }
  if (!moment) {
    return is_not(value, "a date",
                  formats_.empty() ? " in ISO 8601; if it has another format, name it in 'format'"
                                   : fmt::format(" as {}", fmt::join(format_texts_, " or ")));
  }
  return &tree.make(Kind::text, value.line(),
                    tree.keep(output_format_ ? output_format_->write(*moment) : moment->to_iso()));
}

}  // namespace waybill::transform
