// Fills the journals of a cluster that no node has joined yet. It blocks. One thread.
#pragma once

#include "postgres/journal_store.hpp"
#include "storage/data_folder.hpp"

namespace waybill::postgres {

struct Import {
  Database::Address address;
  Safety safety = Safety::standby;
  size_t journal_count = 0;  // if the schema is new
  // For documents that are not in the folder's catalog.
  std::function<Result<>(storage::Catalog&)> add_documents;
};

// Nodes are refused from begin() to finish(). If it is cut short, it can be done again.
class Filling {
 public:
  explicit Filling(const Import& order);
  ~Filling();

  // Of the first so many journals. Their data may speak of runs up to `last_run`.
  Result<> begin(size_t count, uint64_t last_run);
  JournalStore& journal(size_t number) { return *stores_.at(number); }
  Result<> finish();

 private:
  const Import& order_;
  Database database_;
  uint64_t main_run_ = 0;
  std::unique_ptr<storage::Disk> no_scratch_;
  std::vector<std::unique_ptr<Tables>> tables_;
  std::vector<std::unique_ptr<JournalStore>> stores_;
};

// Copies the journal, the trace store and the catalog as they are, as the main journal. Returns how
// many bytes the files have.
Result<uint64_t> import_folder(const storage::DataFolder& folder, const Import& order);

}  // namespace waybill::postgres
