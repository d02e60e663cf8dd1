// Gives an SQLite database's free pages back to the disk, a few at a time, so that commits pass in
// between. Calls block, and are for the thread that uses that database.
#pragma once

#include "storage/catalog.hpp"
#include "storage/database.hpp"

namespace waybill::storage {

// Each returns how many bytes it has freed, which is zero once no more can be.
Result<uint64_t> vacuum_some(Database& database);
// For one from open_catalog().
Result<uint64_t> vacuum_some(CatalogFile& catalog);

}  // namespace waybill::storage
