// The files that a command reads and writes, where "-" is standard input or output. One thread.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "base/error.hpp"

namespace waybill::remote {

class Input {
 public:
  static Result<Input> open(const std::string& file);

  // As errors name it.
  const std::string& name() const { return name_; }

  Result<std::string> read_all(size_t max_size);
  // Without its LF or CRLF; nothing at the end. It returns as soon as the line has arrived.
  Result<std::optional<std::string>> read_line(size_t max_size);

 private:
  Input(std::FILE* file, std::string name);

  Result<> check(size_t size, size_t max_size) const;

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string name_;
};

// A failure leaves the old file whole. Only its owner can read a secret one.
Result<> save(const std::string& file, std::string_view bytes, bool secret);

}  // namespace waybill::remote
