// Definitions, as versioned documents whose content the storage does not look into. Calls block,
// and come from one thread at a time.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace waybill::storage {

class Catalog {
 public:
  struct Change {
    std::string kind;
    std::string key;
    std::optional<std::string> body;  // nothing removes the document
  };

  using Visitor = std::function<Result<>(Bytes key, Bytes body)>;

  virtual ~Catalog() = default;

  // In order of key.
  virtual Result<> for_each(std::string_view kind, const Visitor& visit) = 0;
  // At most `limit` of those whose keys are below `bound`, highest first.
  virtual Result<> for_last(std::string_view kind, Bytes bound, size_t limit,
                            const Visitor& visit) = 0;
  // All or nothing, and on disk when it returns.
  virtual Result<> commit(std::span<const Change> changes) = 0;
  // Looks for damage.
  virtual Result<> verify() = 0;
};

class CatalogFile : public Catalog {
 public:
  // Of which it has documents.
  virtual Result<std::vector<std::string>> kinds() = 0;
};

// An SQLite database, created if it is missing.
Result<std::unique_ptr<CatalogFile>> open_catalog(const std::filesystem::path& file);

}  // namespace waybill::storage
