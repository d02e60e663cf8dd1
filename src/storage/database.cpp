#include "storage/database.hpp"

#include <sqlite3.h>

#include "storage/vacuum.hpp"

namespace waybill::storage {
namespace {

constexpr const char* settings = R"(
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  PRAGMA cache_size = -1024;
  PRAGMA journal_size_limit = 4194304;
)";

Result<int64_t> pragma(Database& database, Bytes name) {
  int64_t value = 0;
  WAYBILL_TRY(database.run(fmt::format("PRAGMA {}", name), {},
                           [&](Database::Row row) { value = row.number(); }));
  return value;
}

}  // namespace

void Database::Close::operator()(sqlite3* connection) const {
  sqlite3_close(connection);
}

void Database::Close::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

int64_t Database::Row::number() {
  return sqlite3_column_int64(statement_, column_++);
}

std::string Database::Row::text() {
  const int column = column_++;
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, data + sqlite3_column_bytes(statement_, column)};
}

Result<Database> Database::open(const std::filesystem::path& file, const char* schema,
                                int64_t version) {
  Database database(file.string());
  sqlite3* opened = nullptr;
  const int status = sqlite3_open(file.c_str(), &opened);
  database.connection_.reset(opened);
  WAYBILL_TRY(database.check(status));
  // The exclusive lock spares SQLite its shared-memory file.
  WAYBILL_TRY(database.run_script("PRAGMA locking_mode = EXCLUSIVE"));
  const auto pages = pragma(database, "page_count");
  WAYBILL_TRY(pages);
  // It counts only before the first page, and later would be a write that a full disk refuses.
  WAYBILL_TRY(database.run_script(*pages == 0 ? "PRAGMA auto_vacuum = INCREMENTAL" : ""));
  WAYBILL_TRY(database.run_script(settings));
  const auto found = pragma(database, "user_version");
  WAYBILL_TRY(found);
  if (*found == 0) {
    const std::string script = fmt::format("{} PRAGMA user_version = {};", schema, version);
    WAYBILL_TRY(database.transact([&] { return database.run_script(script.c_str()); }));
  } else if (*found != version) {
    return fail(
        Errc::not_implemented,
        "{} has format {}, but this Waybill reads format {}: use the {} release that wrote it",
        database.path_, *found, version, *found > version ? "newer" : "older");
  }
  return database;
}

Result<> Database::run(Bytes sql, std::initializer_list<Value> values,
                       const std::function<void(Row)>& visit) {
  auto known = statements_.find(sql);
  if (known == statements_.end()) {
    sqlite3_stmt* made = nullptr;
    WAYBILL_TRY(check(sqlite3_prepare_v2(connection_.get(), sql.data(),
                                         static_cast<int>(sql.size()), &made, nullptr)));
    known = statements_.emplace(sql, made).first;
  }
  sqlite3_stmt* const statement = known->second.get();
  int index = 0;
  for (const Value& value : values) {
    if (const auto* text = std::get_if<Bytes>(&value)) {
      // A null pointer would bind NULL.
      sqlite3_bind_text(statement, ++index, text->empty() ? "" : text->data(),
                        static_cast<int>(text->size()), SQLITE_STATIC);
    } else {
      sqlite3_bind_int64(statement, ++index, std::get<int64_t>(value));
    }
  }
  int status = SQLITE_OK;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
    visit(Row(statement));
  }
  auto result = check(status);
  sqlite3_reset(statement);
  return result;
}

Result<> Database::transact(const std::function<Result<>()>& changes) {
  WAYBILL_TRY(run("BEGIN"));
  auto result = changes();
  if (result) {
    result = run("COMMIT");
  }
  if (sqlite3_get_autocommit(connection_.get()) == 0) {
    WAYBILL_TRY(run("ROLLBACK"));
  }
  return result;
}

Result<> Database::run_script(const char* sql) {
  return check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

Result<> Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) {
    return {};
  }
  // Any other failure may have been a sync, and then the outcome is unknown.
  const Errc code = status == SQLITE_FULL ? Errc::no_space : Errc::sync_failed;
  return fail(code, "{}: {}", path_, sqlite3_errmsg(connection_.get()));
}

Result<uint64_t> vacuum_some(Database& database) {
  const auto page_size = pragma(database, "page_size");
  const auto before = pragma(database, "page_count");
  WAYBILL_TRY(page_size);
  WAYBILL_TRY(before);
  // The file shrinks at a checkpoint.
  WAYBILL_TRY(
      database.run_script("PRAGMA incremental_vacuum(256); PRAGMA wal_checkpoint(TRUNCATE)"));
  const auto after = pragma(database, "page_count");
  WAYBILL_TRY(after);
  return (*before - *after) * *page_size;
}

}  // namespace waybill::storage
