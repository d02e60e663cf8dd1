#include "migration/address_settings.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/pattern.hpp"

namespace waybill::migration {
namespace {

std::vector<Bytes> words_of(Bytes name) {
  std::vector<Bytes> words;
  for (const auto word : std::views::split(name, '.')) {
    words.emplace_back(word);
  }
  return words;
}

// Artemis's order: a pattern with `#` is the weakest, and of those the shorter. Of two with `*`,
// the weaker has it earlier.
auto specificity(const Element* block) {
  const std::string pattern = block->attribute("match");
  const bool has_any = pattern.contains('#');
  std::vector<bool> literals;
  for (const Bytes word : has_any ? std::vector<Bytes>() : words_of(pattern)) {
    literals.push_back(word != "*");
  }
  return std::tuple(!has_any, has_any ? pattern.size() : 0, !pattern.contains('*'), literals);
}

// With `is_mutual`, the second's wildcards count as such too.
bool meet(Bytes first, Bytes second, bool is_mutual) {
  const std::vector<Bytes> one = words_of(first);
  const std::vector<Bytes> other = words_of(second);
  // Whether the first i words of one can stand for the first j of the other.
  std::vector reached(one.size() + 2, std::vector<bool>(other.size() + 2));
  reached[0][0] = true;
  for (size_t i = 0; i <= one.size(); ++i) {
    for (size_t j = 0; j <= other.size(); ++j) {
      const Bytes a = i < one.size() ? one[i] : Bytes();
      const Bytes b = j < other.size() ? other[j] : Bytes();
      if (reached[i][j] && (a == "#" || (is_mutual && b == "#"))) {
        reached[i + 1][j] = reached[i][j + 1] = true;
      } else if (reached[i][j] && (a == b || (a == "*" && b != "#") || (is_mutual && b == "*"))) {
        reached[i + 1][j + 1] = true;
      }
    }
  }
  return reached[one.size()][other.size()];
}

}  // namespace

void AddressSettings::add(const Element& block) {
  blocks_.insert(std::ranges::upper_bound(blocks_, specificity(&block), {}, specificity), &block);
}

std::vector<std::string> AddressSettings::patterns() const {
  std::vector<std::string> patterns;
  for (const Element* block : blocks_) {
    if (std::ranges::count(patterns, block->attribute("match")) == 0) {
      patterns.push_back(block->attribute("match"));
    }
  }
  return patterns;
}

Settings AddressSettings::of(Bytes address) const {
  Settings settings;
  for (const Element* block : blocks_) {
    if (covers(block->attribute("match"), address)) {
      for (const Element& setting : block->children) {
        settings[setting.name] = &setting;
      }
    }
  }
  return settings;
}

bool covers(Bytes pattern, Bytes address) {
  return pattern == "#" || meet(pattern, address, false);
}

bool overlap(Bytes one, Bytes other) {
  return meet(one, other, true);
}

std::string expression_for(Bytes pattern) {
  std::string expression;
  bool needs_dot = false;
  for (const Bytes word : words_of(pattern)) {
    if (word == "#") {
      expression += needs_dot ? R"((\..*)?)" : R"((.*\.)?)";
    } else {
      expression += std::exchange(needs_dot, true) ? R"(\.)" : "";
      expression += word == "*" ? "[^.]+" : Pattern::quote(word);
    }
  }
  return needs_dot ? fmt::format("^{}$", expression) : ".*";
}

std::string expression_for_name(Bytes name) {
  return fmt::format("^{}$", Pattern::quote(name));
}

}  // namespace waybill::migration
