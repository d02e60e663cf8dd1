#include "transform/tree.hpp"

namespace waybill::transform {

const Node* Node::find(Bytes name) const {
  for (const Node& member : *this) {
    if (member.name() == name) {
      return &member;
    }
  }
  return nullptr;
}

Node& Tree::copy(const Node& node) {
  Node& made = make(node.kind(), node.line(), node.text());
  if (!node.is_scalar()) {
    Filler filler(made);
    for (const Node& child : node) {
      filler.add(copy(child), child.name());
    }
  }
  return made;
}

std::unexpected<Error> Tree::too_many_values() {
  return fail(ErrorCode::step_over_limit, "the document has more than {} values", max_values);
}

const Node& without_attributes(const Node& node) {
  static const Node empty(Kind::text, 0);
  const Node* text = &empty;
  for (const Node& member : node) {
    if (member.name() == "#text") {
      text = &member;
    } else if (!member.name().starts_with('@')) {
      return node;  // NOLINT(bugprone-return-const-ref-from-parameter): it lives in a tree
    }
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): nodes live in their tree
  return node.is_object() && node.size() > 0 ? *text : node;
}

}  // namespace waybill::transform
