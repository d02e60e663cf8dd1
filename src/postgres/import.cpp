#include "postgres/import.hpp"

#include "postgres/tables.hpp"

namespace waybill::postgres {
namespace {

using storage::Catalog;
using storage::Disk;

constexpr size_t bytes_at_once = mib;
constexpr size_t documents_an_import = 1024;

// Takes the main journal as a node would, and clears away what an earlier try has left.
Result<uint64_t> claim(Database& database, Safety safety) {
  const std::string is_claimed =
      "(SELECT is_importing FROM cluster) AND NOT EXISTS (SELECT FROM nodes)";
  const auto rows = database.run_and_check(
      {{"UPDATE cluster SET is_importing = true "
        "WHERE NOT EXISTS (SELECT FROM nodes) AND NOT EXISTS (SELECT FROM documents)"},
       {"UPDATE journals SET run = nextval('runs') WHERE number = 0 AND " + is_claimed},
       {"DELETE FROM documents WHERE journal = 0 AND " + is_claimed},
       {"UPDATE files SET name = NULL WHERE journal = 0 AND " + is_claimed},
       {"SELECT run FROM journals WHERE number = 0 AND " + is_claimed}},
      safety_check(safety));
  if (!rows) {
    return std::unexpected(rows.error().error());
  }
  if (rows->values.empty()) {
    return fail(Errc::precondition_failed,
                "this cluster is not empty: a node has run on it, or data has been imported. "
                "Import into a new database, before any node is started");
  }
  return number_in(rows->values.front().front());
}

Result<> release(Database& database, Safety safety, uint64_t run) {
  const auto rows = database.run_and_check(
      "UPDATE cluster SET is_importing = false FROM journals WHERE number = 0 AND run = $1 "
      "RETURNING run",
      {Database::Parameter::number(static_cast<int64_t>(run))}, safety_check(safety));
  if (!rows) {
    return std::unexpected(rows.error().error());
  }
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

Result<uint64_t> import_folder(const storage::DataFolder& folder, const Import& order) {
  const auto trace = folder.open_trace();
  WAYBILL_TRY(trace);
  Database database(order.address);
  WAYBILL_TRY(prepare_schema(database, order.safety, order.journal_count, Purpose::import));
  const auto run = claim(database, order.safety);
  WAYBILL_TRY(run);

  const auto tables = make_tables(order.address, order.safety, 0);
  // Nothing that is copied goes to the scratch folder, so any will do.
  const auto store = JournalStore::make(*tables, folder.journal(), *run);
  WAYBILL_TRY(store->open());
  const auto journal_bytes = copy_files(folder.journal(), store->journal(), is_lasting);
  WAYBILL_TRY(journal_bytes);
  const auto trace_bytes =
      copy_files(**trace, store->trace(), [](const std::string& /*name*/) { return true; });
  WAYBILL_TRY(trace_bytes);
  WAYBILL_TRY(copy_documents(folder.catalog(), store->catalog()));
  WAYBILL_TRY(order.add_documents(store->catalog()));
  WAYBILL_TRY(release(database, order.safety, *run));
  return *journal_bytes + *trace_bytes;
}

}  // namespace waybill::postgres
