// Artemis's address settings: patterns whose settings lie over one another. Any thread.
#pragma once

#include "migration/broker_xml.hpp"

namespace waybill::migration {

// By name.
using Settings = std::map<std::string, const Element*, std::less<>>;

class AddressSettings {
 public:
  // The element `address-setting`, which must outlive this.
  void add(const Element& block);

  // Without repeats, the least specific first.
  std::vector<std::string> patterns() const;
  // For an address, or for all the addresses of a pattern.
  Settings of(Bytes address) const;

 private:
  std::vector<const Element*> blocks_;  // the least specific first
};

// Whether the pattern matches this address, or all that this other pattern does.
bool covers(Bytes pattern, Bytes address);
// Whether some address matches both.
bool overlap(Bytes one, Bytes other);
// A regular expression for the same names.
std::string expression_for(Bytes pattern);
// One for exactly this name.
std::string expression_for_name(Bytes name);

}  // namespace waybill::migration
