#include "transform/path.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"

namespace waybill::transform {
namespace {

struct Search {
  Format format;
  std::vector<const Node*>& found;
  size_t work = 1;

  void descend(const Node& node, std::span<const Path::Step> steps) {
    if (steps.empty()) {
      found.push_back(&node);
    } else if (steps[0].name.empty()) {
      pick(node, steps);
    } else {
      const size_t before = found.size();
      for (const Node& child : node) {
        ++work;
        if (node.is_list()) {
          descend(child, steps);
        } else if (steps[0].matches(child.name(), format == Format::xml)) {
          pick(child, steps);
        }
      }
      if (format == Format::csv && !node.is_list() && found.size() == before) {
        pick_in_any_case(node, steps);
      }
    }
  }

  // A table's header is typed by people.
  void pick_in_any_case(const Node& row, std::span<const Path::Step> steps) {
    for (const Node& cell : row) {
      ++work;
      if (is_same_but_for_case(cell.name(), steps[0].name)) {
        pick(cell, steps);
      }
    }
  }

  // A single value is its own first item, as XML cannot tell it from a list of one.
  void pick(const Node& node, std::span<const Path::Step> steps) {
    const size_t place = steps[0].place;
    if (place == 0 || (place == 1 && !node.is_list())) {
      descend(node, steps.subspan(1));
    } else if (node.is_list() && place <= node.size()) {
      work += place;
      descend(*std::next(node.begin(), static_cast<ptrdiff_t>(place - 1)), steps.subspan(1));
    }
  }
};

// Takes the slash that follows it too.
Result<Path::Step> take_step(Bytes& rest) {
  Path::Step step;
  step.is_any = rest.substr(0, rest.find_first_of("/[")) == "*";
  for (; !rest.empty() && rest[0] != '/' && rest[0] != '['; rest.remove_prefix(1)) {
    rest.remove_prefix(rest[0] == '\\' && rest.size() > 1 ? 1 : 0);
    step.name += rest[0];
  }
  if (rest.starts_with('[')) {
    const size_t end = rest.find(']');
    step.place = parse_number<size_t>(rest.substr(1, end - 1)).value_or(0);
    if (step.place == 0 || end == Bytes::npos) {
      return fail(Errc::malformed, R"(brackets hold a place, from [1]; write \[ for a bracket)");
    }
    rest.remove_prefix(end + 1);
  } else if (step.name.empty()) {
    return fail(Errc::malformed, "a name is missing");
  }
  if (!rest.empty() && rest[0] != '/' && rest[0] != '[') {
    return fail(Errc::malformed, "a slash must follow a place");
  }
  rest.remove_prefix(rest.starts_with('/') ? 1 : 0);
  return step;
}

}  // namespace

bool Path::Step::matches(Bytes other, bool in_xml) const {
  if (is_any) {
    return !in_xml || !(other.starts_with('@') || other.starts_with('#'));
  }
  if (!in_xml || other.size() <= name.size()) {
    return other == name;
  }
  const bool is_attribute = name.starts_with('@');
  const Bytes local = Bytes(name).substr(is_attribute ? 1 : 0);
  return other[other.size() - local.size() - 1] == ':' && other.ends_with(local) &&
         other.starts_with('@') == is_attribute && !other.starts_with("@xmlns:");
}

Result<Path> Path::parse(Bytes text) {
  const auto refuse = [&](Bytes cause) {
    return fail(Errc::malformed, "'{}' is not a path such as Receipt/Line[1]/@id: {}", shown(text),
                cause);
  };
  if (text.empty() || text.starts_with("$.") || text.starts_with("$[")) {
    return refuse("it has names with slashes between them");
  }
  Path path;
  path.text_ = text;
  path.is_absolute_ = text.starts_with('/');
  for (Bytes rest = text.substr(path.is_absolute_ ? 1 : 0); !rest.empty();) {
    const Bytes word = rest.substr(0, rest.find('/'));
    if (word == ".." && (path.is_absolute_ || !path.steps_.empty())) {
      return refuse(".. may stand only at its start");
    }
    if (word == "." || word == "..") {
      path.ups_ += word.size() - 1;
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    } else if (auto step = take_step(rest); step && path.steps_.size() < max_depth) {
      path.steps_.push_back(std::move(*step));
    } else {
      return refuse(step ? "it is too long" : step.error().text);
    }
  }
  return path;
}

Result<Path> Path::parse_plain(Bytes text) {
  auto path = parse(text);
  if (path && (path->ups_ > 0 || std::ranges::any_of(path->steps_, &Step::place))) {
    return fail(Errc::malformed, "here a path has only names, with no .. and no [place]");
  }
  return path;
}

Path Path::of_member(Bytes name) {
  Path path;
  path.text_ = name;
  path.steps_.push_back({std::string(name)});
  return path;
}

size_t Path::find(const Node& start, Format format, std::vector<const Node*>& found) const {
  const Node* node = &start;
  for (size_t left = is_absolute_ ? SIZE_MAX : ups_; left > 0 && node->parent() != nullptr;) {
    node = node->parent();
    left -= node->is_list() ? 0 : 1;
  }
  if (format == Format::xml && node->parent() == nullptr && node->size() == 1 &&
      omits(node->first()->name())) {
    node = node->first();
  }
  Search search{format, found};
  search.descend(*node, steps_);
  return search.work;
}

Result<> Path::expect_in(const Node& top, Format format) const {
  std::vector<const Node*> found;
  find(top, format, found);
  if (found.empty()) {
    return fail(ErrorCode::step_failed, "the path '{}' finds nothing{}", text_,
                format == Format::xml ? "; if there may be none, name it in 'lists' too" : "");
  }
  return {};
}

size_t Path::find_items(const Node& start, Format format, std::vector<const Node*>& found) const {
  std::vector<const Node*> values;
  const size_t work = find(start, format, values);
  for (const Node* value : values) {
    if (value->is_list()) {
      for (const Node& item : *value) {
        found.push_back(&item);
      }
    } else if (!value->is_null()) {
      found.push_back(value);
    }
  }
  return work + found.size();
}

}  // namespace waybill::transform
