// In a cluster the index on a node's disk is only a cache. Each of its rows is a document in the
// main journal's catalog, which is fenced and outlives the node. Calls block, and come from the
// thread that has the index.
#pragma once

#include "storage/catalog.hpp"
#include "storage/database.hpp"

namespace waybill::files::mirror {

inline constexpr const char* kind = "file-index";

// Fills an empty index from the catalog, and has it note its changes from then on.
Result<> restore(storage::Database& index, storage::Catalog& catalog);
// Commits the changes that it has noted, all or none.
Result<> save(storage::Database& index, storage::Catalog& catalog);
// All the rows of a single node's index.
Result<> copy(storage::Database& index, storage::Catalog& catalog);

}  // namespace waybill::files::mirror
