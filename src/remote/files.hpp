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

// The old file stays whole unless finish() succeeds. Only its owner can read a secret one.
class Output {
 public:
  Output(std::string file, bool secret) : file_(std::move(file)), secret_(secret) {}
  Output(const Output&) = delete;
  ~Output();

  Result<> open();
  Result<> write(std::string_view bytes);
  Result<> finish();

 private:
  std::string name() const { return file_ == "-" ? "standard output" : file_; }
  Result<> open_file();

  std::string file_;
  bool secret_;
  int descriptor_ = -1;
  size_t unflushed_ = 0;
  std::string target_;  // what the draft replaces
  std::string draft_;   // empty for what cannot be replaced: a pipe, a device, a redirection
};

// All of an Output at once.
Result<> save(const std::string& file, std::string_view bytes, bool secret);

}  // namespace waybill::remote
