// An open file or folder of the operating system, and its errors. One thread at a time.
#pragma once

#include <filesystem>
#include <utility>

#include "base/error.hpp"

namespace waybill::storage {

class Descriptor {
 public:
  // What it creates, only its owner can read, unless `mode` says otherwise.
  static Result<Descriptor> open(const std::filesystem::path& path, int flags, mode_t mode = 0600);

  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)), path_(std::move(other.path_)) {}
  ~Descriptor();

  int number() const { return number_; }
  const std::filesystem::path& path() const { return path_; }

  Result<> write(uint64_t offset, std::string_view bytes) const;
  Result<> sync_data() const;
  Result<> sync() const;

 private:
  Descriptor(int number, std::filesystem::path path) : number_(number), path_(std::move(path)) {}

  int number_;
  std::filesystem::path path_;
};

// What errno says about the call that just failed.
std::unexpected<Error> system_failure(std::string_view action, const std::filesystem::path& path);

}  // namespace waybill::storage
