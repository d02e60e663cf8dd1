#include "postgres/import.hpp"

#include "postgres/tables.hpp"

namespace waybill::postgres {
namespace {

using storage::Catalog;
using storage::Disk;

constexpr size_t bytes_at_once = mib;
constexpr size_t documents_an_import = 1024;

// Takes every journal as a node would, and clears away what an earlier try has left. Returns the
// run of each.
Result<std::vector<uint64_t>> claim(Database& database, Safety safety, uint64_t last_run) {
  const std::string if_claimed =
      " WHERE (SELECT is_importing FROM cluster) AND NOT EXISTS (SELECT FROM nodes)";
  const auto rows = rows_of(database.run_and_check(
      {{"UPDATE cluster SET is_importing = true "
        "WHERE NOT EXISTS (SELECT FROM nodes) AND NOT EXISTS (SELECT FROM documents)"},
       // A journal would take the messages of a new front for repeats from an old one.
       {"SELECT setval('runs', greatest(last_value, $1)) FROM runs" + if_claimed,
        {Database::Parameter::number(static_cast<int64_t>(last_run))}},
       {"UPDATE journals SET run = nextval('runs')" + if_claimed},
       {"DELETE FROM documents" + if_claimed},
       {"UPDATE files SET name = NULL" + if_claimed},
       {"SELECT run FROM journals" + if_claimed + " ORDER BY number"}},
      safety_check(safety)));
  WAYBILL_TRY(rows);
  if (rows->values.empty()) {
    return fail(Errc::precondition_failed,
                "this cluster is not empty: a node has run on it, or it has been given data. Use a "
                "new database, before any node is started");
  }
  std::vector<uint64_t> runs;
  runs.reserve(rows->values.size());
  for (const auto& row : rows->values) {
    runs.push_back(number_in(row.front()));
  }
  return runs;
}

Result<> release(Database& database, Safety safety, uint64_t run) {
  const auto rows = rows_of(database.run_and_check(
      "UPDATE cluster SET is_importing = false FROM journals WHERE number = 0 AND run = $1 "
      "RETURNING run",
      {Database::Parameter::number(static_cast<int64_t>(run))}, safety_check(safety)));
  WAYBILL_TRY(rows);
  return rows->values.empty() ? fail(Errc::resource_locked, "another import has taken over")
                              : Result<>();
}

Result<> copy_file(Disk& from, Disk& to, const std::string& name) {
  const auto source = from.open(name, Disk::Mode::read);
  WAYBILL_TRY(source);
  const auto target = to.open(name, Disk::Mode::write);
  WAYBILL_TRY(target);
  std::string piece(bytes_at_once, '\0');
  for (uint64_t offset = 0;; offset += piece.size()) {
    const auto count = (*source)->read(offset, piece);
    WAYBILL_TRY(count);
    WAYBILL_TRY((*target)->write(offset, {piece.data(), *count}));
    if (*count < piece.size()) {
      return {};
    }
  }
}

Result<uint64_t> copy_files(Disk& from, Disk& to, bool (*is_wanted)(const std::string&)) {
  const auto files = from.list();
  WAYBILL_TRY(files);
  uint64_t bytes = 0;
  for (const auto& [name, size] : *files) {
    if (is_wanted(name)) {
      WAYBILL_TRY(copy_file(from, to, name));
      bytes += size;
    }
  }
  WAYBILL_TRY(to.sync_directory());
  return bytes;
}

Result<> copy_documents(storage::CatalogFile& from, Catalog& to) {
  const auto kinds = from.kinds();
  WAYBILL_TRY(kinds);
  std::vector<Catalog::Change> changes;
  for (const std::string& kind : *kinds) {
    WAYBILL_TRY(from.for_each(kind, [&](Bytes key, Bytes body) {
      changes.push_back({kind, std::string(key), std::string(body)});
      return changes.size() < documents_an_import ? Result<>()
                                                  : to.commit(std::exchange(changes, {}));
    }));
  }
  return to.commit(changes);
}

}  // namespace

Filling::Filling(const Import& order) : order_(order), database_(order.address) {}

Filling::~Filling() = default;

Result<> Filling::begin(size_t count, uint64_t last_run) {
  const auto found =
      prepare_schema(database_, order_.safety, order_.journal_count, Purpose::import);
  WAYBILL_TRY(found);
  if (*found < count) {
    return fail(Errc::precondition_failed,
                "this database was set up for {} journals, and {} are needed. Use a new database",
                *found, count);
  }
  const auto runs = claim(database_, order_.safety, last_run);
  WAYBILL_TRY(runs);
  main_run_ = runs->front();
  // Nothing that is copied goes to the scratch folder, so any will do.
  auto root = storage::open_disk("/");
  WAYBILL_TRY(root);
  no_scratch_ = std::move(*root);
  for (unsigned number = 0; number < count; ++number) {
    tables_.push_back(make_tables(order_.address, order_.safety, number));
    stores_.push_back(JournalStore::make(*tables_.back(), *no_scratch_, runs->at(number)));
    WAYBILL_TRY(stores_.back()->open());
  }
  return {};
}

Result<> Filling::finish() {
  for (const auto& store : stores_) {
    WAYBILL_TRY(store->journal().sync_directory());
  }
  return release(database_, order_.safety, main_run_);
}

Result<uint64_t> import_folder(const storage::DataFolder& folder, const Import& order) {
  const auto trace = folder.open_trace();
  WAYBILL_TRY(trace);
  Filling filling(order);
  WAYBILL_TRY(filling.begin(1, 0));
  JournalStore& store = filling.journal(0);
  const auto journal_bytes = copy_files(folder.journal(), store.journal(), is_lasting);
  WAYBILL_TRY(journal_bytes);
  const auto trace_bytes =
      copy_files(**trace, store.trace(), [](const std::string& /*name*/) { return true; });
  WAYBILL_TRY(trace_bytes);
  WAYBILL_TRY(copy_documents(folder.catalog(), store.catalog()));
  WAYBILL_TRY(order.add_documents(store.catalog()));
  WAYBILL_TRY(filling.finish());
  return *journal_bytes + *trace_bytes;
}

}  // namespace waybill::postgres
