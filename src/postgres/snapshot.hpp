// All of a cluster's journals as they were at one instant. No transaction stays open for it, which
// would slow every fence down: a part's rows never change and have their batch's number, so it is
// enough to note those numbers and to keep parts from being dropped. Calls block.
#pragma once

#include "postgres/database.hpp"
#include "storage/catalog.hpp"
#include "storage/frozen_files.hpp"

namespace waybill::postgres {

struct Snapshot {
  // They all share one connection, and so are for one thread at a time.
  struct Journal {
    std::shared_ptr<storage::FrozenFiles> journal;
    std::shared_ptr<storage::FrozenFiles> trace;
  };

  std::vector<Journal> journals;
  uint64_t last_run = 0;
};

// A journal's documents are committed to its catalog before this returns.
Result<Snapshot> take_snapshot(Database::Address address,
                               const std::function<storage::Catalog&(unsigned)>& catalog_of);

}  // namespace waybill::postgres
