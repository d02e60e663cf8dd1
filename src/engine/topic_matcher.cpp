#include "engine/topic_matcher.hpp"

#include "engine/keeper.hpp"
#include "engine/key_filter.hpp"

namespace waybill::engine {
namespace {

constexpr size_t known_keys_a_binding = 4;
constexpr size_t most_known_keys = 8192;
constexpr size_t most_known_ends = 16;
// For each key that there is room for. So keys that never repeat are seldom copied in vain.
constexpr size_t walks_before_forgetting = 32;

// The empty key has no words, but `a..b` has an empty one. Stops when `visit` returns false.
template <typename Visit>
void for_each_word(Bytes key, Visit visit) {
  if (key.empty()) {
    return;
  }
  for (size_t start = 0; start <= key.size();) {
    const size_t end = std::min(key.find('.', start), key.size());
    if (!visit(key.substr(start, end - start))) {
      return;
    }
    start = end + 1;
  }
}

}  // namespace

std::unique_ptr<TopicMatcher::Node>& TopicMatcher::Node::child(Bytes word) {
  if (word == "*") {
    return one;
  }
  if (word == "#") {
    return any;
  }
  if (!first && !words.contains(word)) {
    first_word = word;
    return first;
  }
  return first && word == first_word ? first : words[std::string(word)];
}

TopicMatcher::Node* TopicMatcher::Node::find(Bytes word) const {
  if (first && word == first_word) {
    return first.get();
  }
  return words.empty() ? nullptr : find_in(words, word);
}

void TopicMatcher::add(Binding& binding) {
  ++bindings_;
  forget_keys();
  if (is_kept_queue(binding.destination.name())) {
    const Table arguments(binding.arguments);
    const Bytes filter = arguments.text(narrowing::filter);
    binding.filter = starts_with_wildcard(filter) || filter.contains('*') ? filter : Bytes();
    binding.no_local = arguments.flag(narrowing::no_local);
  }
  Node* node = &root_;
  for_each_word(binding.key, [&](Bytes word) {
    auto& child = node->child(word);
    if (!child) {
      child = std::make_unique<Node>();
      child->repeats = word == "#";
    }
    node = child.get();
    return true;
  });
  node->bindings.push_back(binding);
}

void TopicMatcher::remove(Binding& binding) {
  --bindings_;
  forget_keys();
  binding.Link<Routed>::unlink();
  std::vector<std::pair<Node*, Bytes>> path;
  Node* node = &root_;
  for_each_word(binding.key, [&](Bytes word) {
    path.emplace_back(node, word);
    node = node->child(word).get();
    return true;
  });
  for (; !path.empty(); path.pop_back()) {
    const auto [parent, word] = path.back();
    if (!parent->child(word)->is_unused()) {
      break;
    }
    parent->child(word).reset();
    parent->words.erase(word);
  }
}

void TopicMatcher::match(const Publication& publication, Matches& matches) {
  publication.for_each_key([&](Bytes key) {
    for (const Node* node : ends_of(key)) {
      for (const Binding& binding : node->bindings) {
        if ((binding.filter.empty() || filter_matches(binding.filter, key)) &&
            (!binding.no_local || &binding.destination != publication.sender)) {
          admit(binding, publication, matches);
        }
      }
    }
  });
}

std::span<const TopicMatcher::Node* const> TopicMatcher::ends_of(Bytes key) {
  if (const auto found = known_.find(key); found != known_.end()) {
    return {found->second.data(), found->second.size()};
  }
  walk(key);
  const size_t room = std::min(known_keys_a_binding * bindings_, most_known_keys);
  if (known_.size() < room && key.size() <= UINT8_MAX && reached_.size() <= most_known_ends) {
    known_.try_emplace(std::string(key), reached_.begin(), reached_.end());
  } else if (++left_out_ > walks_before_forgetting * room) {
    forget_keys();
  }
  return reached_;
}

void TopicMatcher::forget_keys() {
  known_ = TextMap<Ends>();
  left_out_ = 0;
}

// A `#` below a node may stand for no word at all, so it is reached along with it.
void TopicMatcher::reach(Node* node) {
  for (; node != nullptr && node->reached_at != step_; node = node->any.get()) {
    node->reached_at = step_;
    reached_.push_back(node);
  }
}

void TopicMatcher::walk(Bytes key) {
  ++step_;
  reached_.clear();
  reach(&root_);
  for_each_word(key, [&](Bytes word) {
    ++step_;
    previous_.swap(reached_);
    reached_.clear();
    for (Node* node : previous_) {
      reach(node->repeats ? node : nullptr);
      reach(node->one.get());
      reach(node->find(word));
    }
    return !reached_.empty();
  });
}

}  // namespace waybill::engine
