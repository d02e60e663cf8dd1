// `waybill serve`: the broker. The process's first thread.
#pragma once

#include <filesystem>

#include "base/error.hpp"

namespace waybill::cli {

struct Configuration;

struct ServeOptions {
  std::filesystem::path data;
  std::filesystem::path config;  // empty: the defaults
  bool dev = false;
  int port_offset = 0;
  // Unless they are empty, these go before the file's cluster.database and cluster.node.
  std::string cluster;
  std::string node;
};

// From the file, the environment and the options.
Result<Configuration> configuration_of(const ServeOptions& options);

Result<> serve(const ServeOptions& options);

}  // namespace waybill::cli
