// Fills the main journal of a cluster that no node has joined yet. It blocks.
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

// Copies the journal, the trace store and the catalog as they are, and returns how many bytes the
// files have. Nodes are refused until it has ended. If it is cut short, it can be run again.
Result<uint64_t> import_folder(const storage::DataFolder& folder, const Import& order);

}  // namespace waybill::postgres
