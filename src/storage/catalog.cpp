#include "storage/catalog.hpp"

#include <sqlite3.h>

#include "storage/format.hpp"

namespace waybill::storage {
namespace {

using Database = std::unique_ptr<sqlite3, decltype(&sqlite3_close)>;
using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

constexpr const char* settings = R"(
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  PRAGMA cache_size = -1024;
  PRAGMA journal_size_limit = 4194304;
)";

constexpr const char* schema = R"(
  BEGIN;
  CREATE TABLE documents (
    kind BLOB NOT NULL,
    key BLOB NOT NULL,
    version INTEGER NOT NULL,
    body BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (kind, key)
  ) WITHOUT ROWID;
  PRAGMA user_version = {};
  COMMIT;
)";

constexpr const char* put_document = R"(
  INSERT INTO documents VALUES (?1, ?2, 1, ?3, ?4)
  ON CONFLICT DO UPDATE SET version = version + 1, body = ?3, checksum = ?4
)";

constexpr const char* last_documents = R"(
  SELECT key, body, checksum FROM documents
  WHERE kind = ?1 AND key < ?2 ORDER BY key DESC LIMIT ?3
)";

void bind_bytes(const Statement& statement, int index, Bytes bytes) {
  // A null pointer would bind NULL.
  const char* data = bytes.empty() ? "" : bytes.data();
  sqlite3_bind_blob64(statement.get(), index, data, bytes.size(), SQLITE_STATIC);
}

Bytes column(const Statement& statement, int index) {
  const void* data = sqlite3_column_blob(statement.get(), index);
  return {static_cast<const char*>(data),
          static_cast<size_t>(sqlite3_column_bytes(statement.get(), index))};
}

// SQLite notices damage to its structure only, not to what a row holds.
int64_t document_checksum(Bytes key, Bytes body) {
  return static_cast<int64_t>(checksum(key) * 3 + checksum(body));
}

class SqliteCatalog : public Catalog {
 public:
  explicit SqliteCatalog(std::string path) : path_(std::move(path)) {}

  Result<> open() {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open(path_.c_str(), &opened);
    database_.reset(opened);
    WAYBILL_TRY(check(status));
    // This spares SQLite its shared-memory file; the data folder has one user anyway.
    WAYBILL_TRY(execute("PRAGMA locking_mode = EXCLUSIVE"));
    auto format = first_value("PRAGMA user_version");
    WAYBILL_TRY(format);
    WAYBILL_TRY(check_format(std::stoul(*format), path_));
    WAYBILL_TRY(execute(settings));
    return *format == "0" ? execute(fmt::format(schema, format_version).c_str()) : Result<>();
  }

  Result<> for_each(std::string_view kind, const Visitor& visit) override {
    auto rows = prepare("SELECT key, body, checksum FROM documents WHERE kind = ?1 ORDER BY key");
    WAYBILL_TRY(rows);
    bind_bytes(*rows, 1, kind);
    return visit_rows(*rows, visit);
  }

  Result<> for_last(std::string_view kind, Bytes bound, size_t limit,
                    const Visitor& visit) override {
    auto rows = prepare(last_documents);
    WAYBILL_TRY(rows);
    bind_bytes(*rows, 1, kind);
    bind_bytes(*rows, 2, bound);
    sqlite3_bind_int64(rows->get(), 3, static_cast<int64_t>(limit));
    return visit_rows(*rows, visit);
  }

  Result<> commit(std::span<const Change> changes) override {
    WAYBILL_TRY(execute("BEGIN"));
    auto result = apply(changes);
    if (result) {
      result = execute("COMMIT");
    }
    if (sqlite3_get_autocommit(database_.get()) == 0) {
      WAYBILL_TRY(execute("ROLLBACK"));
    }
    return result;
  }

  Result<> verify() override {
    auto verdict = first_value("PRAGMA integrity_check(1)");
    WAYBILL_TRY(verdict);
    if (*verdict != "ok") {
      return fail(Errc::damaged, "{} is damaged: {}", path_, *verdict);
    }
    auto rows = prepare("SELECT key, body, checksum FROM documents");
    WAYBILL_TRY(rows);
    return visit_rows(*rows, [](Bytes /*key*/, Bytes /*body*/) { return Result<>(); });
  }

 private:
  Result<> apply(std::span<const Change> changes) {
    auto put = prepare(put_document);
    WAYBILL_TRY(put);
    auto remove = prepare("DELETE FROM documents WHERE kind = ?1 AND key = ?2");
    WAYBILL_TRY(remove);
    for (const Change& change : changes) {
      const Statement& statement = change.body ? *put : *remove;
      bind_bytes(statement, 1, change.kind);
      bind_bytes(statement, 2, change.key);
      if (change.body) {
        bind_bytes(statement, 3, *change.body);
        sqlite3_bind_int64(statement.get(), 4, document_checksum(change.key, *change.body));
      }
      WAYBILL_TRY(check(sqlite3_step(statement.get())));
      sqlite3_reset(statement.get());
    }
    return {};
  }

  Result<> visit_rows(const Statement& rows, const Visitor& visit) const {
    int status = SQLITE_OK;
    while ((status = sqlite3_step(rows.get())) == SQLITE_ROW) {
      const Bytes key = column(rows, 0);
      if (document_checksum(key, column(rows, 1)) != sqlite3_column_int64(rows.get(), 2)) {
        return fail(Errc::damaged, "{} is damaged: the definition of '{}' fails its checksum",
                    path_, key);
      }
      WAYBILL_TRY(visit(key, column(rows, 1)));
    }
    return check(status);
  }

  Result<Statement> prepare(const char* sql) {
    sqlite3_stmt* statement = nullptr;
    WAYBILL_TRY(check(sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr)));
    return Statement(statement, sqlite3_finalize);
  }

  Result<std::string> first_value(const char* sql) {
    auto rows = prepare(sql);
    WAYBILL_TRY(rows);
    WAYBILL_TRY(check(sqlite3_step(rows->get())));
    return std::string(column(*rows, 0));
  }

  Result<> execute(const char* sql) {
    return check(sqlite3_exec(database_.get(), sql, nullptr, nullptr, nullptr));
  }

  Result<> check(int status) const {
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) {
      return {};
    }
    // Any other failure may have been a sync, and then the outcome is unknown.
    const Errc code = status == SQLITE_FULL ? Errc::no_space : Errc::sync_failed;
    return fail(code, "{}: {}", path_, sqlite3_errmsg(database_.get()));
  }

  std::string path_;
  Database database_{nullptr, sqlite3_close};
};

}  // namespace

Result<std::unique_ptr<Catalog>> open_catalog(const std::filesystem::path& file) {
  auto catalog = std::make_unique<SqliteCatalog>(file.string());
  WAYBILL_TRY(catalog->open());
  return catalog;
}

}  // namespace waybill::storage
