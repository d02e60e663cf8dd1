#include <algorithm>
#include <ranges>
#include <set>

#include "transform/formats.hpp"
#include "transform/json_text.hpp"
#include "transform/makers.hpp"
#include "transform/xml_parser.hpp"

namespace waybill::transform {
namespace {

using Steps = std::span<const Path::Step>;

struct Cutting {
  Encoding encoding;
  std::optional<size_t> size;
  bool keeps_rest;
};

// Collects items into parts, each inside the texts that surround it.
class Parts {
 public:
  Parts(const Cutting& cutting, Format format, const Limits& limits)
      : cutting_(cutting), format_(format), limits_(limits) {}

  const Cutting& cutting() const { return cutting_; }
  size_t max_size() const { return limits_.max_size; }
  std::vector<Document>& documents() { return documents_; }

  void enter(std::string before, std::string after) {
    around_.emplace_back(std::move(before), std::move(after));
  }

  Result<> leave() {
    WAYBILL_TRY(finish_part());
    around_.pop_back();
    return {};
  }

  Result<> add(Bytes item) {
    if (count_++ == 0) {
      for (const auto& [before, after] : around_) {
        text_ += before;
      }
    } else if (format_ == Format::json) {
      text_ += ',';
    }
    text_ += item;
    return count_ < cutting_.size.value_or(1) ? Result<>() : finish_part();
  }

 private:
  Result<> finish_part() {
    if (std::exchange(count_, 0) == 0) {
      return {};
    }
    if (documents_.size() == limits_.max_parts) {
      return fail(ErrorCode::step_over_limit,
                  "there would be more than {} parts; give them a 'size'", limits_.max_parts);
    }
    for (const auto& [before, after] : std::views::reverse(around_)) {
      text_ += after;
    }
    auto part = cutting_.encoding.encode(std::exchange(text_, {}), format_, max_size());
    WAYBILL_TRY(part);
    size_ += documents_.emplace_back(std::move(*part)).body.size();
    return size_ <= max_size() ? Result<>() : too_large(max_size());
  }

  const Cutting& cutting_;
  Format format_;
  const Limits& limits_;
  std::vector<std::pair<std::string, std::string>> around_;
  std::string text_;
  size_t count_ = 0;
  size_t size_ = 0;
  std::vector<Document> documents_;
};

Result<> cut_json(const Node& node, Steps steps, Parts& parts) {
  const Cutting& cutting = parts.cutting();
  if (node.is_list() || steps.empty()) {
    const bool has_brackets =
        (steps.empty() && cutting.size) || (cutting.keeps_rest && node.is_list());
    parts.enter(has_brackets ? "[" : "", has_brackets ? "]" : "");
    std::vector<const Node*> items;
    Path().find_items(node, Format::json, items);
    for (std::string text; const Node* item : items) {
      text.clear();
      WAYBILL_TRY(steps.empty() ? write_json(*item, parts.max_size(), text)
                                : cut_json(*item, steps, parts));
      WAYBILL_TRY(steps.empty() ? parts.add(text) : Result<>());
    }
    return parts.leave();
  }
  std::string before = "{";
  std::string after;
  std::vector<const Node*> matching;
  for (const Node& member : node) {
    if (steps[0].matches(member.name(), false)) {
      matching.push_back(&member);
    } else if (cutting.keeps_rest) {
      std::string& out = matching.empty() ? before : after.append(",");
      write_json_string(member.name(), out);
      WAYBILL_TRY(write_json(member, parts.max_size(), out.append(":")));
      out += matching.empty() ? "," : "";
    }
  }
  parts.enter(cutting.keeps_rest ? std::move(before) : "", cutting.keeps_rest ? after + '}' : "");
  for (const Node* member : matching) {
    std::string key;
    write_json_string(member->name(), key);
    parts.enter(cutting.keeps_rest ? key + ':' : "", "");
    WAYBILL_TRY(cut_json(*member, steps.subspan(1), parts));
    WAYBILL_TRY(parts.leave());
  }
  return parts.leave();
}

template <typename Named>
std::string name_of(const Named& node) {
  const Bytes prefix = node.ns != nullptr ? view(node.ns->prefix) : "";
  return std::string(prefix).append(prefix.empty() ? "" : ":").append(view(node.name));
}

// It cuts libxml2's own tree, so that a part keeps its comments, CDATA and order.
class XmlCutter {
 public:
  explicit XmlCutter(Parts& parts) : parts_(parts), output_(parts.max_size()) {}

  Result<> cut(xmlNode& element, Steps steps) {
    if (steps.empty()) {
      return add(element);
    }
    std::string before = start_tag(element, false) + '>';
    std::vector<xmlNode*> matching;
    for (xmlNode* child = element.children; child != nullptr; child = child->next) {
      if (child->type == XML_ELEMENT_NODE && steps[0].matches(name_of(*child), true)) {
        if (matching.empty()) {
          WAYBILL_TRY(take_output(before));
        }
        matching.push_back(child);
      } else if (parts_.cutting().keeps_rest && xmlIsBlankNode(child) == 0) {
        output_.write(child);
      }
    }
    std::string after;
    WAYBILL_TRY(take_output(after));
    parts_.enter(is_wrapped() ? std::move(before) : "",
                 is_wrapped() ? fmt::format("{}</{}>", after, name_of(element)) : "");
    for (xmlNode* child : matching) {
      WAYBILL_TRY(cut(*child, steps.subspan(1)));
    }
    return parts_.leave();
  }

 private:
  bool is_wrapped() const { return parts_.cutting().keeps_rest || parts_.cutting().size; }

  Result<> take_output(std::string& out) {
    const auto text = output_.take();
    WAYBILL_TRY(text);
    out += *text;
    return {};
  }

  // Also the prefixes that no name has, since a value such as xsi:type's may.
  static std::string start_tag(const xmlNode& element, bool inherits) {
    std::string tag = '<' + name_of(element);
    std::set<Bytes> declared;
    for (const xmlNode* scope = &element; scope != nullptr && scope->type == XML_ELEMENT_NODE;
         scope = inherits ? scope->parent : nullptr) {
      for (const xmlNs* space = scope->nsDef; space != nullptr; space = space->next) {
        if (const Bytes prefix = view(space->prefix); declared.insert(prefix).second) {
          write_xml_attribute(fmt::format("xmlns{}{}", prefix.empty() ? "" : ":", prefix),
                              view(space->href), tag);
        }
      }
    }
    for (const xmlAttr* each = element.properties; each != nullptr; each = each->next) {
      write_xml_attribute(name_of(*each),
                          each->children != nullptr ? view(each->children->content) : "", tag);
    }
    return tag;
  }

  Result<> add(xmlNode& element) {
    std::string text = start_tag(element, !is_wrapped());
    if (element.children == nullptr) {
      return parts_.add(text + "/>");
    }
    for (xmlNode* child = element.children; child != nullptr; child = child->next) {
      output_.write(child);
    }
    WAYBILL_TRY(take_output(text += '>'));
    return parts_.add(text.append("</").append(name_of(element)).append(">"));
  }

  Parts& parts_;
  XmlOutput output_;
};

class Split : public Step {
 public:
  explicit Split(Options& options)
      : input_(options),
        cutting_{Encoding(options), options.count("size"),
                 options.flag("keep-rest").value_or(false)},
        allows_empty_(options.flag("allow-empty").value_or(false)) {
    if (const auto text = options.text("path")) {
      path_ = options.take("path", Path::parse_plain(*text)).value_or(Path());
    }
    if (cutting_.size == 0) {
      options.complain("size", "must be at least 1");
    }
  }

  Result<> apply(Document document, Table /*envelope*/, const Limits& limits,
                 std::vector<Document>& made) const override {
    const auto opened = input_.open(std::move(document));
    WAYBILL_TRY(opened);
    const Format format = (*opened)->format;
    Parts parts(cutting_, format, limits);
    WAYBILL_TRY(format == Format::xml    ? split_xml((*opened)->tree.source(), parts)
                : format == Format::json ? split_json((*opened)->tree, parts)
                                         : split_csv(**opened, parts));
    if (parts.documents().empty() && !allows_empty_) {
      return fail(ErrorCode::step_failed, "{}; if that may be, say allow-empty: true",
                  path_.steps().empty() ? "the document has no items"
                                        : fmt::format("the path '{}' finds nothing", path_.text()));
    }
    std::ranges::move(parts.documents(), std::back_inserter(made));
    return {};
  }

 private:
  Result<> split_xml(Bytes text, Parts& parts) const {
    static const Path::Step any{"*", true};
    const XmlWatch watch(text.size());
    const auto dom = parse_dom(text, Cdata::kept);
    WAYBILL_TRY(dom);
    xmlNode& root = *xmlDocGetRootElement(dom->get());
    Steps steps = path_.steps().empty() ? Steps(&any, 1) : path_.steps();
    steps = steps.subspan(path_.steps().empty() || path_.omits(name_of(root)) ? 0 : 1);
    parts.enter("", "");
    WAYBILL_TRY(XmlCutter(parts).cut(root, steps));
    return parts.leave();
  }

  Result<> split_json(Tree& tree, Parts& parts) const {
    const auto top = read_json(tree);
    WAYBILL_TRY(top);
    if (path_.steps().empty() && !(*top)->is_list()) {
      return fail(ErrorCode::step_failed, "the document is not a list; name one with 'path'");
    }
    return cut_json(**top, path_.steps(), parts);
  }

  Result<> split_csv(Input::Opened& opened, Parts& parts) const {
    if (!path_.steps().empty() && !path_.steps()[0].is_any) {
      return fail(ErrorCode::step_failed, "CSV is split into its rows, and takes no 'path'");
    }
    auto lines = read_csv_lines(opened.tree, input_.csv(opened));
    WAYBILL_TRY(lines);
    parts.enter(std::move(lines->head), "");
    for (const Bytes row : lines->rows) {
      WAYBILL_TRY(parts.add(row));
    }
    return parts.leave();
  }

  Input input_;
  Cutting cutting_;
  bool allows_empty_;
  Path path_;
};

}  // namespace

std::shared_ptr<const Step> make_split(Options& options) {
  return std::make_shared<Split>(options);
}

}  // namespace waybill::transform
