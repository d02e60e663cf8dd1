#include "base/encodings.hpp"
#include "base/text.hpp"
#include "transform/formats.hpp"
#include "transform/makers.hpp"
#include "transform/map_rule.hpp"

namespace waybill::transform {
namespace {

bool is_missing(const Node* value) {
  return value == nullptr || (value->is_scalar() && trimmed(value->text()).empty());
}

// Applies rules to one document. A null node is a field that is left out.
class Mapping {
 public:
  Mapping(Input::Opened& opened, Table envelope, size_t max_size)
      : tree_(opened.tree),
        format_(opened.format),
        envelope_(envelope),
        max_size_(max_size),
        deadline_(tree_.source().size()) {}

  Result<Node*> object(const std::vector<MapRule>& rules, const Node& at) {
    Filler object(tree_.make(Kind::object, at.line()));
    for (const MapRule& rule : rules) {
      const auto value = field(rule, at);
      WAYBILL_TRY(value);
      if (*value != nullptr) {
        object.add(**value, rule.name);
      }
    }
    return &object.node();
  }

  template <typename Make>
  Result<Node*> list(const Path& each, const Node& at, Make make) {
    std::vector<const Node*> items;
    WAYBILL_TRY(deadline_.spend(each.find_items(at, format_, items)));
    Filler list(tree_.make(Kind::list, at.line()));
    for (const Node* item : items) {
      const Result<Node*> value = make(*item);
      WAYBILL_TRY(value);
      list.add(*value != nullptr ? **value : tree_.make(Kind::null, item->line()));
    }
    return &list.node();
  }

 private:
  static std::unexpected<Error> fault(const MapRule& rule, const Node& near, Bytes text) {
    return fail(ErrorCode::invalid_document, "{}the field '{}' {}",
                near.line() > 0 ? fmt::format("line {}: ", near.line()) : "",
                rule.name.empty() ? rule.path.text() : rule.name, text);
  }

  Result<Node*> field(const MapRule& rule, const Node& at) {
    if (!rule.each) {
      return item(rule, at);
    }
    auto made = list(*rule.each, at, [&](const Node& each) { return item(rule, each); });
    if (made && rule.is_required && (*made)->size() == 0) {
      return fault(rule, at, fmt::format("is required, and '{}' finds nothing", rule.each->text()));
    }
    return made;
  }

  Result<Node*> item(const MapRule& rule, const Node& at) {
    const auto found = source(rule, at);
    WAYBILL_TRY(found);
    const Node* value = *found;
    if (value != nullptr && !rule.fields.empty() && !value->is_null()) {
      return value->is_list() ? fault(rule, *value, "finds a list; make a list of it with 'each'")
                              : object(rule.fields, *value);
    }
    if (value != nullptr && format_ == Format::xml && !rule.type.is_any()) {
      value = &without_attributes(*value);
    }
    if (is_missing(value) && rule.fallback != nullptr) {
      value = rule.fallback;
    } else if (is_missing(value) && rule.is_required) {
      return fault(
          rule, value != nullptr && value->line() > 0 ? *value : at,
          fmt::format("is required, and '{}' is {}", rule.envelope.value_or(rule.path.text()),
                      value != nullptr ? "empty" : "missing"));
    } else if (value != nullptr && rule.lookup) {
      const auto entry = rule.lookup->find(value->text());
      if (value->is_scalar() && entry != rule.lookup->end()) {
        value = entry->second;
      } else if (rule.otherwise != nullptr) {
        value = rule.otherwise;
      } else if (!is_missing(value)) {
        return fault(rule, *value,
                     fmt::format("has '{}', which its table lacks; add it, or say 'otherwise'",
                                 shown(value->text())));
      }
    }
    if (value == nullptr) {
      return nullptr;
    }
    auto typed = rule.type.apply(*value, tree_);
    if (!typed) {
      return fault(rule, *value, typed.error().text);
    }
    WAYBILL_TRY(count((*typed)->text().size()));
    return typed;
  }

  Result<> count(size_t size) {
    size_ += size;
    return size_ > max_size_ ? too_large(max_size_) : Result<>();
  }

  Result<const Node*> source(const MapRule& rule, const Node& at) {
    if (tree_.is_full()) {
      return Tree::too_many_values();
    }
    if (rule.constant != nullptr) {
      return rule.constant;
    }
    if (rule.envelope) {
      const auto text = envelope_field(envelope_, *rule.envelope);
      return text ? &tree_.make(Kind::text, 0, tree_.keep(to_valid_utf8(*text))) : nullptr;
    }
    if (!rule.concat.empty()) {
      return joined(rule, at);
    }
    found_.clear();
    WAYBILL_TRY(deadline_.spend(rule.path.find(at, format_, found_)));
    // In XML a list is only an element that is repeated, so the result's shape would be chance.
    const bool is_repeated = format_ == Format::xml && found_.size() == 1 && found_[0]->is_list();
    if (found_.size() > 1 || (is_repeated && !rule.type.is_any() && found_[0]->size() > 1)) {
      return fault(rule, *found_.back(),
                   fmt::format("finds {} values at '{}'; make a list with 'each', or pick one as "
                               "in Line[1]",
                               is_repeated ? found_[0]->size() : found_.size(), rule.path.text()));
    }
    if (is_repeated && !rule.type.is_any()) {
      return found_[0]->first();
    }
    return found_.empty() ? nullptr : found_[0];
  }

  Result<const Node*> joined(const MapRule& rule, const Node& at) {
    std::string text;
    for (const MapRule& part : rule.concat) {
      const auto value = field(part, at);
      WAYBILL_TRY(value);
      if (*value != nullptr && !(*value)->is_scalar()) {
        return fault(rule, **value, "can join only single values");
      }
      text += *value != nullptr ? (*value)->text() : "";
    }
    return &tree_.make(Kind::text, at.line(), tree_.keep(text));
  }

  Tree& tree_;
  Format format_;
  Table envelope_;
  size_t max_size_;
  size_t size_ = 0;
  Deadline deadline_;
  std::vector<const Node*> found_;
};

class Map : public Step {
 public:
  explicit Map(Options& options)
      : input_(options), output_(options, input_, Format::json), each_(read_path(options, "each")) {
    MapRule::Scope scope{constants_, input_.csv().decimal};
    MapRule::read_tables(options, scope);
    fields_ = MapRule::read_fields(options, scope);
    if (fields_.empty()) {
      options.complain("fields", "is missing");
    }
  }

  Result<> apply(Document document, Table envelope, const Limits& limits,
                 std::vector<Document>& made) const override {
    const auto opened = input_.open(std::move(document));
    WAYBILL_TRY(opened);
    const auto top = input_.read(**opened);
    WAYBILL_TRY(top);
    if (each_) {
      WAYBILL_TRY(each_->expect_in(**top, (*opened)->format));
    }
    Mapping mapping(**opened, envelope, limits.max_size);
    const auto make = [&](const Node& item) { return mapping.object(fields_, item); };
    const auto result = each_ || (*top)->is_list()
                            ? mapping.list(each_.value_or(Path()), **top, make)
                            : make(**top);
    WAYBILL_TRY(result);
    auto written = output_.write(**result, Format::json, limits.max_size);
    WAYBILL_TRY(written);
    made.push_back(std::move(*written));
    return {};
  }

 private:
  Input input_;
  Output output_;
  std::optional<Path> each_;
  Tree constants_{""};
  std::vector<MapRule> fields_;
};

}  // namespace

std::shared_ptr<const Step> make_map(Options& options) {
  return std::make_shared<Map>(options);
}

}  // namespace waybill::transform
