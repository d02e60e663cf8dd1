#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "transform/decimal.hpp"
#include "transform/expression.hpp"
#include "transform/formats.hpp"
#include "transform/makers.hpp"
#include "transform/xpath.hpp"

namespace waybill::transform {
namespace {

constexpr size_t max_condition_depth = 32;

// A message, whose body is read only if a condition asks for it.
class Subject {
 public:
  Subject(const Input& input, const Document& document, Table envelope)
      : input_(input), document_(document), envelope_(envelope), deadline_(document.body.size()) {}

  Table envelope() const { return envelope_; }
  Deadline& deadline() { return deadline_; }
  char decimal_mark() const { return input_.csv().decimal; }

  Result<> find(const Path& path, std::vector<const Node*>& found) {
    WAYBILL_TRY(open());
    if (top_ == nullptr) {
      const auto top = input_.read(*opened_);
      WAYBILL_TRY(top);
      top_ = *top;
    }
    const bool is_xml = opened_->format == Format::xml;
    WAYBILL_TRY(deadline_.spend(path.find_items(*top_, opened_->format, found)));
    for (const Node*& value : found) {
      value = is_xml ? &without_attributes(*value) : value;
    }
    return {};
  }

  Result<bool> test(const XPath& xpath) {
    WAYBILL_TRY(open());
    if (!dom_) {
      watch_.emplace(opened_->tree.source().size());
      auto dom = parse_dom(opened_->tree.source());
      WAYBILL_TRY(dom);
      dom_ = std::move(*dom);
      xmlXPathOrderDocElems(dom_.get());
    }
    return xpath.holds(*dom_);
  }

 private:
  Result<> open() {
    if (!opened_) {
      auto opened = input_.open(document_);
      WAYBILL_TRY(opened);
      opened_ = std::move(*opened);
    }
    return {};
  }

  const Input& input_;
  const Document& document_;
  Table envelope_;
  Deadline deadline_;
  std::unique_ptr<Input::Opened> opened_;
  const Node* top_ = nullptr;
  std::optional<XmlWatch> watch_;
  Dom dom_;
};

// What `equals` or `in` names. Two texts are compared as texts, and all else as numbers if it can.
class Values {
 public:
  Values(Options& options, Bytes key) {
    const json::value* given = options.find(key);
    is_given_ = given != nullptr;
    if (is_given_ && key != "in" && given->is_array()) {
      options.complain(key, "takes one value; 'in' takes a list");
    }
    size_t at = 0;
    for (const std::string& text : options.texts(key)) {
      const bool is_number = (given->is_array() ? given->get_array()[at++] : *given).is_number();
      texts_.insert(text);
      if (const auto number = number_in(Node(Kind::text, 0, text), '.')) {
        (is_number ? numbers_ : numeric_texts_).emplace(*number);
      }
    }
  }

  bool is_given() const { return is_given_; }
  bool has(const Node& value, char decimal_mark) const {
    if (!value.is_scalar() || texts_.contains(value.text())) {
      return value.is_scalar();
    }
    const auto number = number_in(value, decimal_mark);
    return number && (numbers_.contains(Decimal(*number)) ||
                      (value.kind() == Kind::number && numeric_texts_.contains(Decimal(*number))));
  }

 private:
  bool is_given_;
  std::set<std::string, std::less<>> texts_;
  std::set<Decimal> numbers_;
  std::set<Decimal> numeric_texts_;
};

// What one value must pass.
class Tests {
 public:
  explicit Tests(Options& options)
      : equals_(options, "equals"), differs_(options, "not-equals"), among_(options, "in") {
    if (const auto text = options.text("pattern")) {
      pattern_ = options.take("pattern", Expression::compile(*text));
    }
    for (const Comparison& comparison : comparisons) {
      if (const auto text = options.text(comparison.key)) {
        const auto number = number_in(Node(Kind::text, 0, *text), '.');
        if (!number) {
          options.complain(comparison.key, "must be a number, with a point for its decimal mark");
        }
        bounds_.emplace_back(&comparison, Decimal(number.value_or("0")));
      }
    }
  }

  bool is_empty() const {
    return !equals_.is_given() && !differs_.is_given() && !among_.is_given() && !pattern_ &&
           bounds_.empty();
  }

  Result<bool> pass(const Node& value, Bytes name, Subject& subject) const {
    const char mark = subject.decimal_mark();
    if ((equals_.is_given() && !equals_.has(value, mark)) ||
        (differs_.is_given() && differs_.has(value, mark)) ||
        (among_.is_given() && !among_.has(value, mark))) {
      return false;
    }
    if (pattern_) {
      auto matches =
          value.is_scalar() ? pattern_->matches(value.text(), subject.deadline()) : false;
      if (!matches || !*matches) {
        return matches;
      }
    }
    if (bounds_.empty() || (value.is_scalar() && trimmed(value.text()).empty())) {
      return bounds_.empty();
    }
    const auto number = number_in(value, mark).transform([](Bytes text) { return Decimal(text); });
    if (!number) {
      return fail(ErrorCode::invalid_document, "{}'{}' has '{}', which is not a number{}",
                  value.line() > 0 ? fmt::format("line {}: ", value.line()) : "", name,
                  shown(value.text()), hint_on_mark(value.text(), mark));
    }
    return std::ranges::all_of(
        bounds_, [&](const auto& bound) { return bound.first->holds(*number <=> bound.second); });
  }

 private:
  struct Comparison {
    Bytes key;
    bool (*holds)(std::partial_ordering);
  };
  static constexpr std::array<Comparison, 4> comparisons{
      {{"greater-than", [](std::partial_ordering order) { return order > 0; }},
       {"at-least", [](std::partial_ordering order) { return order >= 0; }},
       {"less-than", [](std::partial_ordering order) { return order < 0; }},
       {"at-most", [](std::partial_ordering order) { return order <= 0; }}}};

  Values equals_;
  Values differs_;
  Values among_;
  std::optional<Expression> pattern_;
  std::vector<std::pair<const Comparison*, Decimal>> bounds_;
};

class Condition {
 public:
  Condition(Options& options, size_t depth)
      : path_(read_path(options, "path")),
        envelope_(options.text("envelope")),
        exists_(options.flag("exists")),
        tests_(options) {
    read_xpath(options);
    size_t count = (path_ ? 1 : 0) + (envelope_ ? 1 : 0) + (xpath_ ? 1 : 0);
    for (const Bytes key : {"all", "any", "not"}) {
      if (const json::value* given = options.find(key)) {
        ++count;
        joint_ = key;
        options.take(key, read_parts(*given, depth + 1));
      }
    }
    const bool has_tests = exists_ || !tests_.is_empty();
    if (count != 1 || (has_tests && !path_ && !envelope_)) {
      options.complain("path",
                       "or 'envelope' with tests, or else just one of 'all', 'any', 'not' "
                       "and 'xpath', makes a condition");
    } else if ((path_ || envelope_) && !has_tests) {
      options.complain(path_ ? "path" : "envelope", "needs a test, such as 'equals' or 'exists'");
    }
  }

  Result<bool> holds(Subject& subject) const {
    if (xpath_) {
      return subject.test(*xpath_);
    }
    if (joint_.empty()) {
      return test_values(subject);
    }
    for (const Condition& part : parts_) {
      auto outcome = part.holds(subject);
      WAYBILL_TRY(outcome);
      if (*outcome != (joint_ == "all")) {
        return joint_ == "any";
      }
    }
    return joint_ != "any";
  }

 private:
  void read_xpath(Options& options) {
    XPath::Namespaces namespaces;
    for (const auto& entry : options.table("namespaces")) {
      namespaces.emplace_back(entry.key(), scalar_text(entry.value()).value_or(""));
    }
    if (auto text = options.text("xpath")) {
      xpath_ = options.take("xpath", XPath::compile(std::move(*text), std::move(namespaces)));
    } else if (!namespaces.empty()) {
      options.complain("namespaces", "belongs beside an 'xpath'");
    }
  }

  Result<size_t> read_parts(const json::value& given, size_t depth) {
    if (depth > max_condition_depth) {
      return fail(Errc::malformed, "conditions are nested more than {} levels deep",
                  max_condition_depth);
    }
    const json::array* list = given.if_array();
    if ((list == nullptr) != (joint_ == "not") || (list != nullptr && list->empty())) {
      return fail(Errc::malformed, "'{}' takes {}", joint_,
                  joint_ == "not" ? "one condition" : "a list of conditions");
    }
    for (const json::value& item : list != nullptr ? std::span(*list) : std::span(&given, 1)) {
      Options options(item);
      parts_.emplace_back(options, depth);
      if (const auto read = options.finish(); !read) {
        return list != nullptr ? inside(std::to_string(parts_.size() - 1), read.error())
                               : std::unexpected(read.error());
      }
    }
    return parts_.size();
  }

  Result<bool> test_values(Subject& subject) const {
    std::vector<const Node*> values;
    const auto text = envelope_ ? envelope_field(subject.envelope(), *envelope_) : std::nullopt;
    const Node field(Kind::text, 0, text ? Bytes(*text) : "");
    if (path_) {
      WAYBILL_TRY(subject.find(*path_, values));
    } else if (text) {
      values.push_back(&field);
    }
    std::erase_if(values, [](const Node* value) { return value->is_null(); });
    if (exists_ == false) {
      return values.empty();
    }
    for (const Node* value : values) {
      auto passes = tests_.pass(*value, path_ ? path_->text() : *envelope_, subject);
      if (!passes || *passes) {
        return passes;
      }
    }
    return false;
  }

  std::optional<Path> path_;
  std::optional<std::string> envelope_;
  std::optional<bool> exists_;
  Tests tests_;
  std::optional<XPath> xpath_;
  Bytes joint_;
  std::vector<Condition> parts_;
};

class Filter : public Step {
 public:
  explicit Filter(Options& options) : input_(options), condition_(options, 0) {}

  Result<> apply(Document document, Table envelope, const Limits& /*limits*/,
                 std::vector<Document>& made) const override {
    Subject subject(input_, document, envelope);
    const auto holds = condition_.holds(subject);
    WAYBILL_TRY(holds);
    if (*holds) {
      made.push_back(std::move(document));
    }
    return {};
  }

 private:
  Input input_;
  Condition condition_;
};

}  // namespace

std::shared_ptr<const Step> make_filter(Options& options) {
  return std::make_shared<Filter>(options);
}

}  // namespace waybill::transform
