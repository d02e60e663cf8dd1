#include <algorithm>
#include <deque>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/text.hpp"
#include "transform/xml_parser.hpp"
#include "transform/xml_text.hpp"

namespace waybill::transform {
namespace {

class Builder : public XmlListener {
 public:
  Builder(Tree& tree, const XmlReading& reading) : tree_(tree), reading_(reading) {
    known_.reserve(24);
    open_.reserve(16);
    children_.reserve(32);
  }

  const Node* top() {
    Filler top(tree_.make(Kind::object, 1));
    top.add(*children_[0].node, children_[0].name->element());
    return &top.node();
  }

  void start(const StartTag& tag) override {
    Open& element = open_.emplace_back(&name_of(tag.prefix, tag.name), tag.line, children_.size(),
                                       0, texts_.size());
    for (size_t at = 0; at < tag.namespaces.size() && !reading_.strips_namespaces; at += 2) {
      const xmlChar* xmlns = xml_text("xmlns");
      const xmlChar* prefix = tag.namespaces[at];
      add_attribute(prefix != nullptr ? name_of(xmlns, prefix) : name_of(nullptr, xmlns),
                    view(tag.namespaces[at + 1]));
    }
    for (size_t at = 0; at < tag.attributes.size(); at += 5) {
      const auto* const* parts = reinterpret_cast<const char* const*>(&tag.attributes[at]);
      add_attribute(name_of(tag.attributes[at + 1], tag.attributes[at]), {parts[3], parts[4]});
    }
    element.first_element = children_.size();
  }

  void text(Bytes piece) override { texts_.append(piece); }

  void end(const xmlChar* /*name*/, const xmlChar* /*prefix*/, const xmlChar* /*uri*/) override {
    const Open element = open_.back();
    const bool is_leaf = children_.size() == element.first_attribute &&
                         std::ranges::none_of(reading_.lists, [&](const Path& list) {
                           return names_parent(list) && is_parent_in(list);
                         });
    Node& node = is_leaf ? text_node(Bytes(texts_).substr(element.text_at)) : object_node(element);
    open_.pop_back();
    texts_.resize(element.text_at);
    children_.resize(element.first_attribute);
    children_.push_back({element.name, &node, element.text_at});
    if (tree_.is_full()) {
      XmlWatch::current().stop(Tree::too_many_values().error());
    }
  }

 private:
  struct Name {
    Bytes attribute;  // "@name"
    // Finds an element's namesakes in constant time: where they are gathered in the current round.
    size_t round = 0;
    size_t group = 0;

    Bytes element() const { return attribute.substr(1); }
  };
  struct Child {
    Name* name;
    Node* node;
    size_t text_at;  // where its parent's text had got to
  };
  struct Open {
    Name* name;
    size_t line;
    size_t first_attribute;
    size_t first_element;
    size_t text_at;
  };
  struct Group {
    Bytes name;
    Node* node;
    std::optional<Filler> list;
  };

  Name& name_of(const xmlChar* prefix, const xmlChar* local) {
    prefix = reading_.strips_namespaces ? nullptr : prefix;
    Name*& name = known_[{prefix, local}];
    if (name == nullptr) {
      spelled_.assign("@").append(view(prefix)).append(prefix != nullptr ? ":" : "");
      name = &names_.emplace_back(tree_.keep(spelled_.append(view(local))));
    }
    return *name;
  }

  Node& text_node(Bytes text) {
    return tree_.make(Kind::text, open_.back().line,
                      tree_.keep(reading_.trims ? trimmed(text) : text));
  }

  void add_attribute(Name& name, Bytes value) {
    children_.push_back({&name, &text_node(value), 0});
  }

  // Whether the open elements end with the path's first steps.
  bool is_at(const Path& path, size_t count) const {
    const size_t most = path.omits(open_[0].name->element()) ? count + 1 : count;
    if (open_.size() < count || (path.is_absolute() && open_.size() != most)) {
      return false;
    }
    return std::ranges::equal(std::span(path.steps()).first(count), std::span(open_).last(count),
                              [](const Path::Step& step, const Open& element) {
                                return step.matches(element.name->element(), true);
                              });
  }
  bool is_parent_in(const Path& list) const { return is_at(list, list.steps().size() - 1); }
  static bool names_parent(const Path& list) {
    return (list.steps().size() > 1 || list.is_absolute()) && !list.steps().back().is_any;
  }

  Node& object_node(const Open& element) {
    const auto elements = std::span(children_).subspan(element.first_element);
    const size_t lead_end = elements.empty() ? texts_.size() : elements[0].text_at;
    const Bytes lead = Bytes(texts_).substr(element.text_at, lead_end - element.text_at);
    const bool is_mixed = !trimmed(Bytes(texts_).substr(lead_end)).empty();
    const bool has_lead = !trimmed(lead).empty();
    groups_.clear();
    gather(std::span(children_).first(element.first_element).subspan(element.first_attribute), 0);
    if (is_mixed || (!elements.empty() && std::ranges::any_of(reading_.ordered, [&](auto& path) {
          return is_at(path, path.steps().size());
        }))) {
      groups_.push_back({"#content", &content(element, is_mixed || has_lead)});
    } else {
      if (has_lead || (elements.empty() && !lead.empty() && !groups_.empty() && !reading_.trims)) {
        groups_.push_back({"#text", &text_node(lead)});
      }
      gather(elements, 1);
      add_lists();
    }
    Filler object(tree_.make(Kind::object, element.line));
    for (const Group& group : groups_) {
      object.add(*group.node, group.name);
    }
    return object.node();
  }

  // `skipped` takes the @ off the names.
  void gather(std::span<const Child> children, size_t skipped) {
    ++round_;
    for (const auto& [name, node, text_at] : children) {
      if (std::exchange(name->round, round_) != round_) {
        name->group = groups_.size();
        groups_.push_back({name->attribute.substr(skipped), node});
      } else {
        as_list(groups_[name->group]).add(*node);
      }
    }
  }

  Filler& as_list(Group& group) {
    if (!group.list) {
      group.list.emplace(tree_.make(Kind::list, group.node->line())).add(*group.node);
      group.node = &group.list->node();
    }
    return *group.list;
  }

  void add_lists() {
    for (const Path& list : reading_.lists) {
      if (!is_parent_in(list)) {
        continue;
      }
      const Path::Step& last = list.steps().back();
      bool is_there = false;
      for (Group& group : groups_) {
        if (last.matches(group.name, true)) {
          as_list(group);
          is_there = true;
        }
      }
      if (!is_there && names_parent(list)) {
        const Filler none(tree_.make(Kind::list, open_.back().line));
        groups_.push_back({tree_.keep(last.name), &none.node(), none});
      }
    }
  }

  Node& content(const Open& element, bool has_text) {
    Filler list(tree_.make(Kind::list, element.line));
    size_t text_at = element.text_at;
    const auto add_text_to = [&](size_t end) {
      if (has_text && end > text_at) {
        list.add(text_node(Bytes(texts_).substr(text_at, end - text_at)));
      }
      text_at = end;
    };
    for (const Child& child : std::span(children_).subspan(element.first_element)) {
      add_text_to(child.text_at);
      Filler item(tree_.make(Kind::object, child.node->line()));
      item.add(*child.node, child.name->element());
      list.add(item.node());
    }
    add_text_to(texts_.size());
    return list.node();
  }

  Tree& tree_;
  const XmlReading& reading_;
  boost::unordered_flat_map<std::pair<const xmlChar*, const xmlChar*>, Name*> known_;
  std::deque<Name> names_;
  std::string spelled_;
  // The open elements share these three as stacks.
  std::vector<Open> open_;
  std::vector<Child> children_;
  std::string texts_;
  std::vector<Group> groups_;
  size_t round_ = 0;
};

}  // namespace

Result<const Node*> read_xml(Tree& tree, const XmlReading& reading) {
  const XmlWatch watch(tree.source().size());
  Builder builder(tree, reading);
  WAYBILL_TRY(parse_xml(tree.source(), builder));
  return builder.top();
}

}  // namespace waybill::transform
