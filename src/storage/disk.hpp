// The folder that holds the journal. Every call may block, so only workers and start-up make them.
// A Disk may be used from several threads at once, and a File from one.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace waybill::storage {

class File {
 public:
  virtual ~File() = default;

  // Fills `into`, or as much of it as the file has.
  virtual Result<size_t> read(uint64_t offset, std::span<char> into) = 0;
  virtual Result<> write(uint64_t offset, Bytes bytes) = 0;
  // Takes space for the file to be this large, without writing it.
  virtual Result<> allocate(uint64_t size) = 0;
  virtual Result<> sync() = 0;
  // After a sync that failed, the system may cache bytes that the device never got.
  virtual void forget_cached() = 0;
  virtual Result<uint64_t> size() = 0;
};

class Disk {
 public:
  enum class Mode : uint8_t { read, write };  // `write` creates a missing file

  struct Listed {
    std::string name;
    uint64_t size;
  };

  struct Space {
    uint64_t total;
    uint64_t free;
  };

  virtual ~Disk() = default;

  virtual Result<std::unique_ptr<File>> open(const std::string& name, Mode mode) = 0;
  virtual Result<std::vector<Listed>> list() = 0;
  virtual Result<> rename(const std::string& from, const std::string& to) = 0;
  virtual Result<> remove(const std::string& name) = 0;  // a missing file is no error
  virtual Result<> sync_directory() = 0;
  virtual Result<Space> space() = 0;
  // For messages to the operator.
  virtual std::string path(const std::string& name) const = 0;
};

// The folder must exist.
Result<std::unique_ptr<Disk>> open_disk(const std::filesystem::path& folder);

}  // namespace waybill::storage
