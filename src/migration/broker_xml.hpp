// Artemis's broker.xml as a tree, with its includes and ${properties} filled in. One thread.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace waybill::migration {

struct Element {
  // The first of that name, or null.
  const Element* child(Bytes wanted) const;
  // Empty if it is absent.
  std::string attribute(const std::string& wanted) const;

  std::string name;   // without a prefix
  std::string place;  // "FILE:LINE"
  std::map<std::string, std::string> attributes;
  std::string text;  // trimmed
  std::vector<Element> children;
};

// Gives the element `core`. A mistake is reported as "FILE:LINE: …".
Result<Element> read_broker_xml(const std::filesystem::path& file);

}  // namespace waybill::migration
