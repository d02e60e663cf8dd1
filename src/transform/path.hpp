// Names values in a tree: `Receipt/Line[1]/@id`. Any thread.
#pragma once

#include <vector>

#include "transform/tree.hpp"

namespace waybill::transform {

class Path {
 public:
  struct Step {
    std::string name;  // empty if there is only a place
    bool is_any = false;
    size_t place = 0;  // from 1

    // In XML, a step with no prefix matches a name with any.
    bool matches(Bytes other, bool in_xml) const;
  };

  // Finds what it starts at.
  Path() = default;
  static Result<Path> parse(Bytes text);
  // Nothing but names: no `..` and no place.
  static Result<Path> parse_plain(Bytes text);
  static Path of_member(Bytes name);

  const std::string& text() const { return text_; }
  const std::vector<Step>& steps() const { return steps_; }
  bool is_absolute() const { return is_absolute_; }
  // XML's root may be left out.
  bool omits(Bytes root) const { return !steps_.empty() && !steps_[0].matches(root, true); }

  // These append what they find, and return how many nodes they looked at. A list that the path
  // ends at is one value for the first, and its items for the second.
  size_t find(const Node& start, Format format, std::vector<const Node*>& found) const;
  size_t find_items(const Node& start, Format format, std::vector<const Node*>& found) const;
  // Fails if it finds nothing, not even an empty list.
  Result<> expect_in(const Node& top, Format format) const;

 private:
  std::string text_ = ".";
  std::vector<Step> steps_;
  size_t ups_ = 0;
  bool is_absolute_ = false;
};

}  // namespace waybill::transform
