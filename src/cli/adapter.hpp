// `waybill adapter`: the bus at a site, linked to its hub. The process's first thread.
#pragma once

#include <filesystem>

#include "base/error.hpp"

namespace waybill::cli {

struct AdapterOptions {
  std::filesystem::path data;
  std::filesystem::path config;
  std::string enrol;  // a URL with a token, for when there is no such file yet
  // For the enrolment, and the file that it writes.
  std::string listen;
  std::string proxy;
  std::filesystem::path ca_file;
};

Result<> run_adapter(const AdapterOptions& options);

}  // namespace waybill::cli
