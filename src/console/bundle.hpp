// The console's bundled files. They lie in the executable's read-only data, so they take no memory
// until a browser asks for them. Any thread.
#pragma once

#include <optional>
#include <string_view>

namespace waybill::console {

struct File {
  std::string_view type;
  std::string_view plain;
  std::string_view gzipped;
};

std::optional<File> find_file(std::string_view name);

}  // namespace waybill::console
