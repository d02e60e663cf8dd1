// `waybill serve`: the broker.
#pragma once

#include <filesystem>

#include "base/error.hpp"

namespace waybill::cli {

struct ServeOptions {
  std::filesystem::path data;
  std::filesystem::path config;  // empty: the defaults
  bool dev = false;
  int port_offset = 0;
};

Result<> serve(const ServeOptions& options);

}  // namespace waybill::cli
