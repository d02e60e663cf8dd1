// All of the outside world that the storage, and so the engine, can reach. The engine's thread
// only, which leaves the disk and the catalog to workers once it has started.
#pragma once

#include "base/clock.hpp"
#include "base/workers.hpp"
#include "storage/catalog.hpp"
#include "storage/disk.hpp"

namespace waybill::storage {

struct Environment {
  Clock& clock;
  Workers& workers;
  Disk& disk;
  Catalog& catalog;
};

// Deletes the file on a worker. One that stays is found again at the next start.
void remove_later(const Environment& environment, std::string name);

}  // namespace waybill::storage
