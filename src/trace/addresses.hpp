// Choosing addresses by pattern, and those that are the broker's own business. Any thread.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace waybill::trace {

// Of dot-separated words. In the pattern, `*` stands for one word and `#` for any number.
bool matches(Bytes pattern, Bytes address);

// The text up to the secret part of a direct-reply address, if it has one.
Bytes without_secret(Bytes text);

class AddressFilter {
 public:
  AddressFilter() = default;
  AddressFilter(std::vector<std::string> white, std::vector<std::string> black)
      : white_(std::move(white)), black_(std::move(black)) {}

  // An empty list filters nothing, and black wins. An internal address passes only by a white
  // pattern that is itself spelled as one, so `#` does not let them all in.
  bool passes(Bytes address) const;

 private:
  std::vector<std::string> white_;
  std::vector<std::string> black_;
};

}  // namespace waybill::trace
