// The containers that the standard library lacks, under short names. Each is for one thread at a
// time.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <boost/intrusive/list.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

namespace waybill {

struct TextHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};

// Looked up by a view, with no copy of the key.
template <typename Value>
using TextMap = boost::unordered_flat_map<std::string, Value, TextHash, std::equal_to<>>;

// A base class that lets an object stand in one List for each tag. It leaves when destroyed.
template <typename Tag>
using Link =
    boost::intrusive::list_base_hook<boost::intrusive::tag<Tag>,
                                     boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

template <typename Item, typename Tag = Item>
using List = boost::intrusive::list<Item, boost::intrusive::base_hook<Link<Tag>>,
                                    boost::intrusive::constant_time_size<false>>;

// What a map of owning pointers holds under the key, or null.
template <typename Map, typename Key>
auto* find_in(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : std::to_address(found->second);
}

// What a map of owning pointers holds, in order of key.
template <typename Map>
auto sorted_values(const Map& map) {
  std::vector<std::pair<std::string_view, typename Map::mapped_type::pointer>> items;
  items.reserve(map.size());
  for (const auto& [key, value] : map) {
    items.emplace_back(key, value.get());
  }
  std::ranges::sort(items);
  std::vector<typename Map::mapped_type::pointer> values(items.size());
  std::ranges::transform(items, values.begin(), [](const auto& item) { return item.second; });
  return values;
}

template <typename Map>
std::vector<typename Map::key_type> keys_of(const Map& map) {
  std::vector<typename Map::key_type> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) {
    keys.push_back(key);
  }
  return keys;
}

}  // namespace waybill
