#include "files/mirror.hpp"

#include <fmt/format.h>

namespace waybill::files::mirror {
namespace {

using storage::Catalog;
using storage::Database;

constexpr size_t copied_at_once = 4096;

// A document's key is a JSON array of the table's name and the row's key. Its body is an array of
// all the columns.
struct Table {
  std::string key_of(Bytes row) const {
    return fmt::format("json_array('{0}', {1}.{2})", name, row,
                       fmt::join(key, fmt::format(", {}.", row)));
  }
  std::string body_of(Bytes row) const {
    return fmt::format("json_array({0}.{1})", row, fmt::join(columns, fmt::format(", {}.", row)));
  }
  std::string selection() const {
    return fmt::format("SELECT {}, {} FROM {} AS one", key_of("one"), body_of("one"), name);
  }

  std::string name;
  std::vector<std::string> key;
  std::vector<std::string> columns;
};

// It keeps a change's number, which is in the id of its message, from being given twice.
constexpr Bytes sequences = "sqlite_sequence";

Result<std::vector<Table>> tables_of(Database& index) {
  std::vector<Table> tables;
  WAYBILL_TRY(index.run(R"(
      SELECT t.name, c.name, c.pk FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
      WHERE t.type = 'table' ORDER BY t.name, c.cid)",
                        {}, [&](Database::Row row) {
                          std::string name = row.text();
                          if (tables.empty() || tables.back().name != name) {
                            tables.push_back({std::move(name)});
                          }
                          Table& table = tables.back();
                          table.columns.push_back(row.text());
                          if (row.number() > 0 || (table.name == sequences && table.key.empty())) {
                            table.key.push_back(table.columns.back());
                          }
                        }));
  return tables;
}

Result<> watch(Database& index, const std::vector<Table>& tables) {
  std::string script = "CREATE TEMP TABLE noted (key TEXT, body TEXT);";
  for (const Table& table : tables) {
    if (table.name == sequences) {  // which takes no triggers
      script += fmt::format("CREATE TEMP VIEW sequences (key, body) AS {};", table.selection());
      continue;
    }
    script += fmt::format(
        R"(CREATE TEMP TRIGGER {0}_added AFTER INSERT ON {0} BEGIN {1} END;
           CREATE TEMP TRIGGER {0}_changed AFTER UPDATE ON {0} BEGIN {2} {1} END;
           CREATE TEMP TRIGGER {0}_removed AFTER DELETE ON {0} BEGIN {2} END;)",
        table.name,
        fmt::format("INSERT INTO noted VALUES ({}, {});", table.key_of("new"),
                    table.body_of("new")),
        fmt::format("INSERT INTO noted VALUES ({}, NULL);", table.key_of("old")));
  }
  return index.run_script(script.c_str());
}

Catalog::Change change_in(Database::Row row) {
  Catalog::Change change{kind, row.text(), row.text()};
  if (change.body->empty()) {
    change.body.reset();
  }
  return change;
}

}  // namespace

Result<> restore(Database& index, Catalog& catalog) {
  const auto tables = tables_of(index);
  WAYBILL_TRY(tables);
  std::map<std::string, std::string, std::less<>> insertions;  // by how a key starts
  for (const Table& table : *tables) {
    std::string values = "?1 ->> 0";
    for (size_t column = 1; column < table.columns.size(); ++column) {
      values += fmt::format(", ?1 ->> {}", column);
    }
    insertions[fmt::format("[\"{}\"", table.name)] =
        fmt::format("INSERT INTO {} VALUES ({})", table.name, values);
  }
  WAYBILL_TRY(index.run_script("PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY"));
  WAYBILL_TRY(index.transact([&]() -> Result<> {
    WAYBILL_TRY(catalog.for_each(kind, [&](Bytes key, Bytes body) -> Result<> {
      const auto insertion = insertions.find(key.substr(0, key.find(',')));
      if (insertion == insertions.end()) {
        return fail(Errc::damaged, "the files' index in the database has an unknown row {}", key);
      }
      return index.run(insertion->second, {body});
    }));
    // Inserting has made rows of its own there, which are no higher.
    return index.run(R"(
        DELETE FROM sqlite_sequence WHERE rowid NOT IN (
          SELECT id FROM (SELECT rowid AS id, max(seq) FROM sqlite_sequence GROUP BY name)))");
  }));
  return watch(index, *tables);
}

Result<> save(Database& index, Catalog& catalog) {
  std::vector<Catalog::Change> changes;
  const auto add = [&](Database::Row row) { changes.push_back(change_in(row)); };
  WAYBILL_TRY(index.run("SELECT key, body FROM noted ORDER BY rowid", {}, add));
  if (changes.empty()) {
    return {};
  }
  WAYBILL_TRY(index.run("SELECT key, body FROM sequences", {}, add));
  WAYBILL_TRY(catalog.commit(changes));
  return index.run("DELETE FROM noted");
}

Result<> copy(Database& index, Catalog& catalog) {
  const auto tables = tables_of(index);
  WAYBILL_TRY(tables);
  std::vector<Catalog::Change> changes;
  Result<> committed;
  for (const Table& table : *tables) {
    WAYBILL_TRY(index.run(table.selection(), {}, [&](Database::Row row) {
      changes.push_back(change_in(row));
      if (changes.size() == copied_at_once) {
        committed = committed ? catalog.commit(changes) : committed;
        changes.clear();
      }
    }));
  }
  return committed ? catalog.commit(changes) : committed;
}

}  // namespace waybill::files::mirror
