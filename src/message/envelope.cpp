#include "message/envelope.hpp"

#include <algorithm>

namespace waybill::envelope {

std::optional<std::string> field_of(Bytes name, Bytes its_prefix) {
  const auto hyphenated = [](char byte) { return byte == '_' ? '-' : byte; };
  if (its_prefix.empty() || !std::ranges::equal(name.substr(0, its_prefix.size()), its_prefix, {},
                                                hyphenated, hyphenated)) {
    return std::nullopt;
  }
  std::string field(name.substr(its_prefix.size()));
  if (!name.starts_with(its_prefix)) {
    std::ranges::transform(field, field.begin(), hyphenated);
  }
  return field;
}

}  // namespace waybill::envelope
