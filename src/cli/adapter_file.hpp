// The TOML file of `waybill adapter`. One thread.
#pragma once

#include "adapter/configuration.hpp"
#include "cli/configuration.hpp"

namespace waybill::cli {

struct AdapterFile {
  Configuration node;  // with one listener
  adapter::Configuration adapter;
};

// A mistake is reported as "FILE:LINE: …".
Result<AdapterFile> read_adapter_file(const std::filesystem::path& file);

}  // namespace waybill::cli
