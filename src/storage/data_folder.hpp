// The data folder, locked against a second process for as long as this object lives. It blocks.
#pragma once

#include "storage/catalog.hpp"
#include "storage/descriptor.hpp"
#include "storage/disk.hpp"

namespace waybill::storage {

class DataFolder {
 public:
  enum class IfMissing : uint8_t { create, fail };

  static Result<DataFolder> open(const std::filesystem::path& path, IfMissing if_missing);
  // The first steps of that, which touch nothing inside the folder.
  static Result<> make(const std::filesystem::path& path);
  static Result<Descriptor> lock(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return lock_.path(); }
  Disk& journal() const { return *journal_; }
  CatalogFile& catalog() const { return *catalog_; }
  // The trace store's folder, which is made if it is missing.
  Result<std::unique_ptr<Disk>> open_trace() const;

  // Durably, and so that only the owner can read it.
  Result<> write_file(const std::string& name, Bytes content) const;

 private:
  explicit DataFolder(Descriptor lock) : lock_(std::move(lock)) {}

  Descriptor lock_;
  std::unique_ptr<Disk> journal_;
  std::unique_ptr<CatalogFile> catalog_;
};

}  // namespace waybill::storage
