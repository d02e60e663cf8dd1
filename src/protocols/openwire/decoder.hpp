// Reads a connection's commands, tight or loose, and keeps its cache of objects. One thread.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "protocols/openwire/value.hpp"

namespace waybill::openwire {

// An id or a destination that outlives its frame.
class KeptObject {
 public:
  KeptObject() = default;
  explicit KeptObject(const Value& object) { assign(object); }
  KeptObject(const KeptObject&) = delete;

  // The objects inside it are left out.
  void assign(const Value& object);
  const Value& operator*() const { return object_; }

  static constexpr size_t max_fields = 3;

 private:
  Value object_;
  std::array<Value, max_fields> fields_;
  std::string texts_;
};

class Decoder {
 public:
  // Holds the command at hand, whichever connection it is of.
  struct Scratch {
    struct Entry {
      uint16_t index;
      Value object;
    };

    std::array<Value, 512> values;
    size_t used = 0;
    std::deque<std::string> texts;
    std::vector<Entry> entries;  // for the cache
  };

  // Of the texts in one object of the cache.
  static constexpr size_t max_cached_size = 8 * kib;

  explicit Decoder(Scratch& scratch) : scratch_(scratch) {}

  // A frame, without its size. The result lasts until the next call, and no longer than the frame.
  Result<Value> decode(Bytes frame);
  // The last frame will not be decoded again, so the cache may change as it says.
  void advance() {
    if (!scratch_.entries.empty()) [[unlikely]] {
      update_cache();
    }
  }

  Format format;

 private:
  template <bool Tight>
  class Pass;

  void update_cache();

  Scratch& scratch_;
  std::vector<std::unique_ptr<KeptObject>> cache_;
};

}  // namespace waybill::openwire
