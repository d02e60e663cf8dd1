// Where a broker keeps what a backup is taken of. The engine's thread only.
#pragma once

#include "backup/archive.hpp"
#include "backup/awaiting.hpp"
#include "files/depot.hpp"
#include "storage/freezable_disk.hpp"
#include "storage/watched_catalog.hpp"

namespace waybill::backup {

struct Source {
  struct Local {
    storage::FreezableDisk& journal;
    storage::WatchedCatalog& catalog;
    storage::FreezableDisk& trace;
  };

  engine::Context& context() const { return depot.bus().engine().context(); }

  files::Depot& depot;
  std::filesystem::path data_folder;
  std::optional<Local> local;  // a single node's
  std::string database;        // or else a cluster's
};

struct Snapshot {
  Description description;
  std::vector<Section> sections;
};

// All that a crash at one instant would leave. It has what was confirmed before the call.
Task<Snapshot> take_snapshot(const Source& source, net::SideThread& thread);

}  // namespace waybill::backup
