// On a single node three workers write: one the files, one the journeys, and one the journal and
// the catalog. Each freezes its own between two jobs, and the first two then stand still until the
// last has done so. So all agree, and the one that confirms wait for never waits for another.
#include "backup/source.hpp"

#include <condition_variable>

#include "backup/documents.hpp"
#include "postgres/journal_store.hpp"
#include "postgres/snapshot.hpp"
#include "trace/segment.hpp"

namespace waybill::backup {
namespace {

using storage::Catalog;
using Area = Entry::Area;

constexpr size_t documents_a_slice = 1024;
// The instant may never come, if the broker stops or its disk hangs.
constexpr Duration longest_standstill = 10s;

// Keeps workers from their next jobs until it ends.
class Standstill {
 public:
  explicit Standstill(files::Depot& depot) : depot_(depot) {}
  Standstill(const Standstill&) = delete;
  ~Standstill() { std::ignore = end(); }

  // That worker does `work`, and then nothing.
  Task<> add(Worker worker, std::function<Result<>()> work) {
    return eventually<void>(depot_.clock(), [this, worker, work = std::move(work)](auto done) {
      Workers& workers = depot_.bus().workers();
      workers.run(worker, work, done);
      workers.run(worker, [gate = gate_] { return gate->wait(); }, [](bool /*is_open*/) {});
    });
  }

  // Fails if one has gone on already. Any thread.
  Result<> end() {
    const std::scoped_lock lock(gate_->mutex);
    gate_->is_open = true;
    gate_->opened.notify_all();
    return gate_->is_passed ? fail(Errc::io, "the storage was too slow to give a snapshot")
                            : Result<>();
  }

 private:
  struct Gate {
    bool wait() {
      std::unique_lock lock(mutex);
      is_passed |= !opened.wait_for(lock, longest_standstill, [this] { return is_open; });
      return is_open;
    }

    std::mutex mutex;
    std::condition_variable opened;
    bool is_open = false;
    bool is_passed = false;
  };

  files::Depot& depot_;
  const std::shared_ptr<Gate> gate_ = std::make_shared<Gate>();
};

// A slice at a time, with the commits that pass in between. The commit worker only.
class CatalogCopy {
 public:
  CatalogCopy(storage::WatchedCatalog& catalog, const std::filesystem::path& scratch_folder)
      : catalog_(catalog), file_(std::make_shared<DocumentFile>(scratch_folder, "catalog")) {}

  // Returns whether there is more.
  Result<bool> add_slice() {
    WAYBILL_TRY(watcher_ ? Result<>() : begin());
    if (kinds_.empty()) {
      return false;
    }
    std::vector<Catalog::Change> slice;
    const std::string& kind = kinds_.back();
    WAYBILL_TRY(catalog_.for_last(kind, bound_, documents_a_slice, [&](Bytes key, Bytes body) {
      slice.push_back({kind, std::string(key), std::string(body)});
      return Result<>();
    }));
    WAYBILL_TRY(file_->commit(slice));
    bound_ = slice.size() == documents_a_slice ? slice.back().key : above_every_key();
    if (slice.size() < documents_a_slice) {
      kinds_.pop_back();
    }
    return true;
  }

  // It is the catalog as it is now.
  std::shared_ptr<DocumentFile> finish() {
    watcher_.reset();
    return std::move(file_);
  }

 private:
  static std::string above_every_key() { return std::string(kib, '\xff'); }

  Result<> begin() {
    watcher_ = std::make_shared<storage::WatchedCatalog::Watcher>(
        [file = file_](auto changes) { std::ignore = file->commit(changes); });
    catalog_.watch(watcher_);
    auto kinds = catalog_.file().kinds();
    WAYBILL_TRY(kinds);
    kinds_ = std::move(*kinds);
    return {};
  }

  storage::WatchedCatalog& catalog_;
  std::shared_ptr<DocumentFile> file_;
  std::shared_ptr<storage::WatchedCatalog::Watcher> watcher_;
  std::vector<std::string> kinds_;
  std::string bound_ = above_every_key();
};

Result<> add_section(Snapshot& snapshot, Area area,
                     Result<std::shared_ptr<storage::FrozenFiles>> files) {
  WAYBILL_TRY(files);
  snapshot.sections.push_back({area, 0, std::move(*files)});
  return {};
}

Task<> freeze_files(const Source& source, Standstill& standstill, Snapshot& snapshot) {
  return standstill.add(Worker::files, [&]() -> Result<> {
    const auto folder = source.depot.folder_in_use();
    WAYBILL_TRY(folder);
    if (*folder == nullptr) {
      return {};
    }
    if (source.local) {
      const auto index = std::make_shared<DocumentFile>(source.data_folder, "files");
      WAYBILL_TRY((*folder)->index().copy_to(*index));
      WAYBILL_TRY(add_section(snapshot, Area::documents, index));
    }
    return add_section(snapshot, Area::contents, (*folder)->freeze());
  });
}

Task<> freeze_trace(const Source::Local& local, Standstill& standstill, Snapshot& snapshot) {
  return standstill.add(Worker::trace, [&] {
    const auto is_segment = [](Bytes name) {
      return trace::Segment::Name::parse(name).has_value();
    };
    return add_section(snapshot, Area::trace, local.trace.freeze(is_segment));
  });
}

Task<> freeze_node(const Source& source, Snapshot& snapshot) {
  const Source::Local& local = source.local.value();
  Clock& clock = source.depot.clock();
  Workers& workers = source.depot.bus().workers();
  CatalogCopy catalog(local.catalog, source.data_folder);
  for (Result<bool> has_more = true; *has_more;) {
    has_more =
        co_await on_worker(clock, workers, Worker::commit, [&] { return catalog.add_slice(); });
    WAYBILL_CO_TRY(has_more);
  }
  Standstill standstill(source.depot);
  WAYBILL_CO_TRY(co_await freeze_files(source, standstill, snapshot));
  WAYBILL_CO_TRY(co_await freeze_trace(local, standstill, snapshot));
  co_return co_await on_worker(clock, workers, Worker::commit, [&]() -> Result<> {
    WAYBILL_TRY(add_section(snapshot, Area::journal, local.journal.freeze(postgres::is_lasting)));
    WAYBILL_TRY(add_section(snapshot, Area::documents, catalog.finish()));
    return standstill.end();
  });
}

Result<Snapshot> freeze_database(const std::string& url, const std::filesystem::path& scratch) {
  const auto address = postgres::cluster_address(url);
  WAYBILL_TRY(address);
  std::map<unsigned, std::shared_ptr<DocumentFile>> catalogs;
  auto frozen = postgres::take_snapshot(*address, [&](unsigned journal) -> Catalog& {
    auto& catalog = catalogs[journal];
    catalog = catalog ? catalog : std::make_shared<DocumentFile>(scratch, "catalog");
    return *catalog;
  });
  WAYBILL_TRY(frozen);
  Snapshot snapshot{
      {.journals = static_cast<uint32_t>(frozen->journals.size()), .last_run = frozen->last_run}};
  for (uint8_t number = 0; auto& [journal, trace] : frozen->journals) {
    snapshot.sections.push_back({Area::journal, number, std::move(journal)});
    snapshot.sections.push_back({Area::trace, number++, std::move(trace)});
  }
  for (auto& [number, catalog] : catalogs) {
    snapshot.sections.push_back(
        {Area::documents, static_cast<uint8_t>(number), std::move(catalog)});
  }
  return snapshot;
}

Task<> freeze_cluster(const Source& source, net::SideThread& thread, Snapshot& snapshot) {
  Standstill standstill(source.depot);
  if (source.context().settings.membership.value().allows_local_files) {
    WAYBILL_CO_TRY(co_await freeze_files(source, standstill, snapshot));
  }
  auto freezing =
      on_side(source.depot.clock(), thread, [url = source.database, scratch = source.data_folder] {
        return freeze_database(url, scratch);
      });
  auto frozen = co_await freezing;
  WAYBILL_CO_TRY(frozen);
  snapshot.description = frozen->description;
  std::ranges::move(frozen->sections, std::back_inserter(snapshot.sections));
  co_return standstill.end();
}

}  // namespace

Task<Snapshot> take_snapshot(const Source& source, net::SideThread& thread) {
  // So that acknowledgements which wait for a batch are in it too.
  if (!source.context().store.journal().is_stalled()) {
    files::Signal synced(source.depot.clock());
    source.depot.bus().desk().when_synced([&synced] { synced.raise(); });
    co_await synced.wait();
  }
  Snapshot snapshot;
  const Time now = source.depot.clock().now();
  auto freezing =
      source.local ? freeze_node(source, snapshot) : freeze_cluster(source, thread, snapshot);
  WAYBILL_CO_TRY(co_await freezing);
  snapshot.description.taken = now;
  // The journal comes early, since it is what gets deleted soonest.
  std::ranges::stable_sort(snapshot.sections, {}, &Section::area);
  co_return std::move(snapshot);
}

}  // namespace waybill::backup
