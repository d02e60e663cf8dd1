#include "postgres/vacuum.hpp"

namespace waybill::postgres {
namespace {

// Partitions come and go, which leaves dead rows in PostgreSQL's own catalogs. Only the owner of
// the database may vacuum those.
constexpr const char* tables_to_vacuum = R"(
  SELECT string_agg(relid::regclass::text, ', '), sum(n_dead_tup)::bigint FROM pg_stat_all_tables
  WHERE schemaname = 'waybill' AND NOT starts_with(relname, 'part_')
     OR schemaname = 'pg_catalog'
        AND relname IN ('pg_class', 'pg_attribute', 'pg_type', 'pg_depend', 'pg_index')
        AND pg_has_role((SELECT datdba FROM pg_database WHERE datname = current_database()),
                        'USAGE'))";

}  // namespace

Result<uint64_t> vacuum(Database::Address address) {
  address.timeout = 10min;
  // A table that autovacuum has in hand is skipped with a warning, which would count as a failure.
  address.first_statement = "SET client_min_messages = error";
  Database database(std::move(address));
  const auto found = rows_of(database.run(tables_to_vacuum));
  WAYBILL_TRY(found);
  const std::vector<std::string>& row = found->values.at(0);
  // Truncating takes a lock that every fence would wait for.
  WAYBILL_TRY(rows_of(database.run("VACUUM (SKIP_LOCKED, TRUNCATE false) " + row.at(0))));
  return number_in(row.at(1));
}

}  // namespace waybill::postgres
