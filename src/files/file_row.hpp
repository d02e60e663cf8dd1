// A file in a row of a database, as the index and an adapter's ledger both keep it. Any thread.
#pragma once

#include "files/file.hpp"
#include "storage/database.hpp"

namespace waybill::files {

// Takes the next columns: id, key, size, type, tag, stored, version and writer.
inline File take_file(storage::Database::Row& row) {
  return {.id = row.text(),
          .key = row.text(),
          .size = static_cast<uint64_t>(row.number()),
          .type = row.text(),
          .tag = row.text(),
          .stored = Time(Duration(row.number())),
          .version = row.number(),
          .writer = row.text()};
}

}  // namespace waybill::files
