// A catalog's documents as a backup has them: a series of changes, of which the last counts. Calls
// block, and come from one thread at a time.
#pragma once

#include "storage/catalog.hpp"
#include "storage/descriptor.hpp"
#include "storage/frozen_files.hpp"

namespace waybill::backup {

// It has no name, so it goes when it is closed.
Result<storage::Descriptor> make_scratch_file(const std::filesystem::path& folder);

// As a catalog, it can only be written.
class DocumentFile final : public storage::Catalog, public storage::FrozenFiles {
 public:
  DocumentFile(std::filesystem::path scratch_folder, std::string name)
      : folder_(std::move(scratch_folder)), name_(std::move(name)) {}

  // After a failure, list() fails too.
  Result<> commit(std::span<const Change> changes) override;
  Result<> for_each(Bytes /*kind*/, const Visitor& /*visit*/) override { return {}; }
  Result<> for_last(Bytes /*kind*/, Bytes /*bound*/, size_t /*limit*/,
                    const Visitor& /*visit*/) override {
    return {};
  }
  Result<> verify() override { return written_; }

  Result<std::vector<storage::Disk::Listed>> list() override;
  Result<> read(const storage::Disk::Listed& file, uint64_t offset, std::span<char> into) override;

 private:
  Result<> append(Bytes bytes);

  const std::filesystem::path folder_;
  const std::string name_;
  std::optional<storage::Descriptor> file_;
  uint64_t size_ = 0;
  Result<> written_;
};

// Takes the whole changes from the front of `bytes`, and leaves the start of the next.
std::vector<storage::Catalog::Change> take_changes(std::string& bytes);

}  // namespace waybill::backup
