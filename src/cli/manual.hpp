// `waybill manual`: the manual page, made of the same texts as --help. Any thread.
#pragma once

#include <string>
#include <vector>

namespace waybill::cli {

struct ManualEntry {
  struct Option {
    std::string names;  // "-n, --count", or that of a positional one
    std::string value;  // "N", or "{a,b}"; empty for a flag
    std::string help;
    bool is_positional = false;
    bool is_required = false;
  };

  std::string path;  // "waybill declare queue"
  std::string help;
  std::vector<Option> options;
  std::vector<Option> connection;  // the same for every command that has any
};

// As roff, with the man macros.
std::string manual_page(const std::vector<ManualEntry>& commands);

}  // namespace waybill::cli
