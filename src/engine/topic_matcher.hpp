// Patterns of dot-separated words, where `*` stands for one word and `#` for any number. They form
// a tree, which a key walks one word at a time with the set of nodes it has reached, so no pattern
// costs more than its length times the key's. The engine's thread only.
#pragma once

#include "engine/matcher.hpp"

namespace waybill::engine {

class TopicMatcher : public Matcher {
 public:
  void add(Binding& binding) override;
  void remove(Binding& binding) override;
  void match(const Publication& publication, Matches& matches) override;

 private:
  struct Node {
    std::unique_ptr<Node>& child(Bytes word);
    Node* find(Bytes word) const;
    bool is_unused() const { return bindings.empty() && !first && words.empty() && !one && !any; }

    // Most nodes have one word below them, for which the table would take a kilobyte.
    std::string first_word;
    std::unique_ptr<Node> first;
    TextMap<std::unique_ptr<Node>> words;
    std::unique_ptr<Node> one;
    std::unique_ptr<Node> any;
    List<Binding, Routed> bindings;
    uint64_t reached_at = 0;
    bool repeats = false;  // it stands for `#`
  };

  using Ends = boost::container::small_vector<const Node*, 2>;

  std::span<const Node* const> ends_of(Bytes key);
  void walk(Bytes key);
  void reach(Node* node);
  void forget_keys();

  Node root_;
  uint64_t step_ = 0;
  std::vector<Node*> reached_;
  std::vector<Node*> previous_;
  // Where recent keys have ended. There are only a few for each binding.
  TextMap<Ends> known_;
  size_t bindings_ = 0;
  size_t left_out_ = 0;  // walks since there was last room in it
};

}  // namespace waybill::engine
