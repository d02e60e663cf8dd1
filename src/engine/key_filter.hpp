// MQTT's filters, over routing keys: words between dots, where `+` stands for one word and a last
// `#` for any number. Unlike a topic binding's pattern, a filter takes `*` literally, and one that
// starts with a wildcard misses keys that start with `$`. Any thread.
#pragma once

#include <algorithm>

#include "base/bytes.hpp"

namespace waybill::engine {

// The word that starts at `start`, which must not be past the end.
inline Bytes word_at(Bytes text, size_t start) {
  text.remove_prefix(start);
  return {text.begin(), std::ranges::find(text, '.')};
}

inline bool starts_with_wildcard(Bytes filter) {
  return filter.starts_with('+') || filter.starts_with('#');
}

inline bool filter_matches(Bytes filter, Bytes key) {
  if (key.starts_with('$') && starts_with_wildcard(filter)) {
    return false;
  }
  size_t in_key = 0;
  for (size_t in_filter = 0; in_filter <= filter.size();) {
    const Bytes wanted = word_at(filter, in_filter);
    if (wanted == "#" || in_key > key.size()) {
      return wanted == "#";
    }
    const Bytes word = word_at(key, in_key);
    if (wanted != word && wanted != "+") {
      return false;
    }
    in_filter += wanted.size() + 1;
    in_key += word.size() + 1;
  }
  return in_key > key.size();
}

}  // namespace waybill::engine
