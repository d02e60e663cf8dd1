// A document of any format as JSON's values, in one arena. A number stays the text that it was.
// One thread at a time.
#pragma once

#include <memory_resource>
#include <string>
#include <utility>

#include "transform/bounds.hpp"

namespace waybill::transform {

enum class Format : uint8_t { xml, json, csv };

enum class Kind : uint8_t { null, boolean, number, text, object, list };

class Node {
 public:
  class Iterator {
   public:
    using value_type = Node;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(const Node* node = nullptr) : node_(node) {}
    const Node& operator*() const { return *node_; }
    bool operator==(const Iterator&) const = default;
    Iterator operator++(int) { return Iterator(std::exchange(node_, node_->next_)); }
    Iterator& operator++() {
      node_ = node_->next_;
      return *this;
    }

   private:
    const Node* node_;
  };

  Node(Kind kind, size_t line, Bytes text = {})
      : content_{text.data()}, size_(text.size()), line_(line), kind_(kind) {}

  Kind kind() const { return kind_; }
  bool is_scalar() const { return kind_ < Kind::object; }
  bool is_object() const { return kind_ == Kind::object; }
  bool is_list() const { return kind_ == Kind::list; }
  bool is_null() const { return kind_ == Kind::null; }
  size_t line() const { return line_; }
  // Of an object's member.
  Bytes name() const { return {name_, name_size_}; }
  Bytes text() const { return is_scalar() ? Bytes(content_.text, size_) : Bytes(); }
  // A text whose decimal comma has become a point already.
  bool is_respelled() const { return is_respelled_; }

  const Node* parent() const { return parent_; }
  const Node* first() const { return is_scalar() ? nullptr : content_.first; }
  size_t size() const { return is_scalar() ? 0 : size_; }
  Iterator begin() const { return Iterator(first()); }
  static Iterator end() { return Iterator(); }
  const Node* find(Bytes name) const;

  void rename(Bytes name) {
    name_ = name.data();
    name_size_ = name.size();
  }
  void mark_respelled() { is_respelled_ = true; }

 private:
  friend class Filler;

  const char* name_ = nullptr;
  union {
    const char* text;
    const Node* first;
  } content_;
  const Node* next_ = nullptr;
  const Node* parent_ = nullptr;
  uint32_t name_size_ = 0;
  uint32_t size_;
  uint32_t line_;
  Kind kind_;
  bool is_respelled_ = false;
};

// Appends to an object or a list that starts empty.
class Filler {
 public:
  explicit Filler(Node& node) : node_(&node), tail_(&node.content_.first) {
    node.content_.first = nullptr;
  }

  Node& node() const { return *node_; }
  void add(Node& child, Bytes name = {}) {
    child.rename(name);
    child.parent_ = node_;
    *std::exchange(tail_, &child.next_) = &child;
    ++node_->size_;
  }

 private:
  Node* node_;
  const Node** tail_;
};

class Tree {
 public:
  explicit Tree(std::string source) : source_(std::move(source)), arena_(8 * kib) {}

  // In UTF-8. Nodes may point into it.
  const std::string& source() const { return source_; }

  // The text must last as long as the tree.
  Node& make(Kind kind, size_t line, Bytes text = {}) {
    ++values_;
    return *new (arena_.allocate(sizeof(Node), alignof(Node))) Node(kind, line, text);
  }
  Bytes keep(Bytes text) {
    auto* kept = static_cast<char*>(arena_.allocate(text.size(), 1));
    put_bytes(kept, text);
    return {kept, text.size()};
  }
  // Shares the texts.
  Node& copy(const Node& node);

  bool is_full() const { return values_ > max_values; }
  static std::unexpected<Error> too_many_values();

 private:
  std::string source_;
  std::pmr::monotonic_buffer_resource arena_;
  size_t values_ = 0;
};

// The XML element with no children that this stands for has that text. Else the node itself.
const Node& without_attributes(const Node& node);

}  // namespace waybill::transform
