#include "storage/catalog.hpp"

#include "storage/format.hpp"
#include "storage/vacuum.hpp"

namespace waybill::storage {
namespace {

constexpr const char* schema = R"(
  CREATE TABLE documents (
    kind BLOB NOT NULL,
    key BLOB NOT NULL,
    version INTEGER NOT NULL,
    body BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (kind, key)
  ) WITHOUT ROWID;
)";

constexpr Bytes put_document = R"(
  INSERT INTO documents VALUES (CAST(?1 AS BLOB), CAST(?2 AS BLOB), 1, CAST(?3 AS BLOB), ?4)
  ON CONFLICT DO UPDATE SET version = version + 1, body = excluded.body, checksum = ?4
)";

constexpr Bytes remove_document =
    "DELETE FROM documents WHERE kind = CAST(?1 AS BLOB) AND key = CAST(?2 AS BLOB)";

constexpr Bytes all_documents =
    "SELECT key, body, checksum FROM documents WHERE kind = CAST(?1 AS BLOB) ORDER BY key";

constexpr Bytes last_documents = R"(
  SELECT key, body, checksum FROM documents
  WHERE kind = CAST(?1 AS BLOB) AND key < CAST(?2 AS BLOB) ORDER BY key DESC LIMIT ?3
)";

// SQLite notices damage to its structure only, not to what a row holds.
int64_t document_checksum(Bytes key, Bytes body) {
  return static_cast<int64_t>(checksum(key) * 3 + checksum(body));
}

class SqliteCatalog : public CatalogFile {
 public:
  SqliteCatalog(std::string path, Database database)
      : path_(std::move(path)), database_(std::move(database)) {}

  Result<> for_each(std::string_view kind, const Visitor& visit) override {
    return read(all_documents, {kind}, visit);
  }

  Result<> for_last(std::string_view kind, Bytes bound, size_t limit,
                    const Visitor& visit) override {
    return read(last_documents, {kind, bound, static_cast<int64_t>(limit)}, visit);
  }

  Result<> commit(std::span<const Change> changes) override {
    return database_.transact([&]() -> Result<> {
      for (const auto& [kind, key, body] : changes) {
        WAYBILL_TRY(
            body ? database_.run(put_document, {kind, key, *body, document_checksum(key, *body)})
                 : database_.run(remove_document, {kind, key}));
      }
      return {};
    });
  }

  Result<> verify() override {
    std::string verdict;
    WAYBILL_TRY(database_.run("PRAGMA integrity_check(1)", {},
                              [&](Database::Row row) { verdict = row.text(); }));
    if (verdict != "ok") {
      return fail(Errc::damaged, "{} is damaged: {}", path_, verdict);
    }
    return read("SELECT key, body, checksum FROM documents", {},
                [](Bytes /*key*/, Bytes /*body*/) { return Result<>(); });
  }

  Result<std::vector<std::string>> kinds() override {
    std::vector<std::string> kinds;
    WAYBILL_TRY(database_.run("SELECT DISTINCT kind FROM documents", {},
                              [&](Database::Row row) { kinds.push_back(row.text()); }));
    return kinds;
  }

  Database& database() { return database_; }

 private:
  // No document is visited after one has failed.
  Result<> read(Bytes query, std::initializer_list<Database::Value> values, const Visitor& visit) {
    Result<> visited;
    WAYBILL_TRY(database_.run(query, values, [&](Database::Row row) {
      const std::string key = row.text();
      const std::string body = row.text();
      if (visited) {
        visited =
            document_checksum(key, body) == row.number()
                ? visit(key, body)
                : fail(Errc::damaged, "{} is damaged: the definition of '{}' fails its checksum",
                       path_, key);
      }
    }));
    return visited;
  }

  const std::string path_;
  Database database_;
};

}  // namespace

Result<std::unique_ptr<CatalogFile>> open_catalog(const std::filesystem::path& file) {
  auto database = Database::open(file, schema, format_version);
  WAYBILL_TRY(database);
  return std::make_unique<SqliteCatalog>(file.string(), std::move(*database));
}

Result<uint64_t> vacuum_some(CatalogFile& catalog) {
  return vacuum_some(dynamic_cast<SqliteCatalog&>(catalog).database());
}

}  // namespace waybill::storage
