// `waybill import`: what an Artemis site's broker.xml means in Waybill. One thread.
#pragma once

#include <string>

#include "base/error.hpp"

namespace waybill::migration {

struct ImportOptions {
  std::string file;
  std::string output = "-";
  std::string configuration;  // the TOML file to write, if any
};

// Writes the definitions, and lists on standard error what it could not carry over.
Result<> import_artemis(const ImportOptions& options);

}  // namespace waybill::migration
