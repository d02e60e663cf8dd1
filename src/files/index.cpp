#include "files/index.hpp"

#include "base/random.hpp"
#include "files/file_row.hpp"
#include "files/mirror.hpp"
#include "storage/vacuum.hpp"

namespace waybill::files {
namespace {

using Row = storage::Database::Row;

constexpr int64_t format = 1;

constexpr const char* schema = R"(
  CREATE TABLE files (
    space TEXT, id TEXT, key TEXT, size INTEGER, type TEXT, tag TEXT, stored INTEGER,
    version INTEGER, writer TEXT, origin TEXT,
    missing INTEGER, -- since when; 0 if it is there
    PRIMARY KEY (space, key)
  ) WITHOUT ROWID;
  CREATE UNIQUE INDEX files_by_id ON files (space, id);
  CREATE INDEX files_by_age ON files (space, missing, stored, id);
  CREATE INDEX files_by_tag ON files (tag);
  CREATE TABLE aliases (space TEXT, alias TEXT, id TEXT, PRIMARY KEY (space, alias)) WITHOUT ROWID;
  CREATE INDEX aliases_by_id ON aliases (space, id);
  CREATE TRIGGER aliases_go AFTER DELETE ON files BEGIN
    DELETE FROM aliases WHERE space = old.space AND id = old.id;
  END;
  CREATE TABLE changes (
    number INTEGER PRIMARY KEY AUTOINCREMENT, bucket TEXT, id TEXT, key TEXT, size INTEGER,
    type TEXT, tag TEXT, stored INTEGER, version INTEGER, writer TEXT, origin TEXT
  );
  CREATE TABLE chores (
    number INTEGER PRIMARY KEY AUTOINCREMENT, space TEXT, key TEXT, upload TEXT, source TEXT,
    tag TEXT
  );
  CREATE INDEX chores_by_key ON chores (key);
  CREATE INDEX chores_by_source ON chores (source);
)";

constexpr Bytes columns = "id, key, size, type, tag, stored, version, writer, origin";

File read_file(Row& row) {
  File file = take_file(row);
  file.origin = row.text();
  return file;
}

}  // namespace

Result<Index> Index::open(const std::filesystem::path& file, storage::Catalog* catalog) {
  auto database = storage::Database::open(file, schema, format);
  WAYBILL_TRY(database);
  WAYBILL_TRY(catalog != nullptr ? mirror::restore(*database, *catalog) : Result<>());
  return Index(std::move(*database), catalog);
}

Result<> Index::save() {
  return catalog_ != nullptr ? mirror::save(database_, *catalog_) : Result<>();
}

Result<> Index::copy_to(storage::Catalog& catalog) {
  return mirror::copy(database_, catalog);
}

Result<std::vector<storage::Disk::Listed>> Index::local_contents() {
  std::vector<storage::Disk::Listed> contents;
  WAYBILL_TRY(database_.run(
      "SELECT tag, size FROM files WHERE space NOT GLOB 's3/*'", {},
      [&](Row row) { contents.push_back({row.text(), static_cast<uint64_t>(row.number())}); }));
  return contents;
}

Result<uint64_t> Index::vacuum_some() {
  return storage::vacuum_some(database_);
}

Result<std::vector<File>> Index::select(Bytes condition, Values values) {
  std::vector<File> files;
  WAYBILL_TRY(database_.run(fmt::format("SELECT {} FROM files {}", columns, condition), values,
                            [&](Row row) { files.push_back(read_file(row)); }));
  return files;
}

Result<bool> Index::exists(Bytes query, Values values) {
  bool found = false;
  WAYBILL_TRY(database_.run(fmt::format("SELECT 1 FROM {} LIMIT 1", query), values,
                            [&](Row /*row*/) { found = true; }));
  return found;
}

Result<std::optional<File>> Index::look_up(Bytes space, const Name& name, bool even_missing) {
  constexpr Bytes by_key = "WHERE space = ?1 AND key = ?2 AND (?3 OR missing = 0)";
  constexpr Bytes by_id = R"(
    WHERE space = ?1 AND (?3 OR missing = 0)
    AND id = coalesce((SELECT id FROM aliases WHERE space = ?1 AND alias = ?2), ?2))";
  auto files = select(name.id.empty() ? by_key : by_id,
                      {space, name.id.empty() ? name.key : name.id, int64_t{even_missing}});
  WAYBILL_TRY(files);
  return files->empty() ? std::nullopt : std::optional(std::move(files->front()));
}

Result<std::optional<File>> Index::find(Bytes space, const Name& name) {
  return look_up(space, name, false);
}

Result<File> Index::get(Bytes space, const Name& name) {
  auto file = find(space, name);
  WAYBILL_TRY(file);
  return *file ? Result<File>(std::move(**file)) : no_such_file(name);
}

Result<std::vector<File>> Index::list(Bytes space, Bytes prefix, Bytes after, size_t limit,
                                      std::optional<Bytes> last) {
  // No UTF-8 has this byte. The + keeps SQLite from taking the index by age.
  const std::string end = fmt::format("{}\xff", prefix);
  return select(
      "WHERE space = ?1 AND key >= ?2 AND key != ?3 AND key <= ?4 AND +missing = 0 "
      "ORDER BY key LIMIT ?5",
      {space, std::max(prefix, after), after, last.value_or(end), static_cast<int64_t>(limit)});
}

Result<std::vector<File>> Index::list_old(Bytes space, Time until, const File& after,
                                          size_t limit) {
  return select(
      "INDEXED BY files_by_age WHERE space = ?1 AND missing = 0 AND stored <= ?2 "
      "AND (stored, id) > (?3, ?4) ORDER BY stored, id LIMIT ?5",
      {space, milliseconds_of(until), milliseconds_of(after.stored), after.id,
       static_cast<int64_t>(limit)});
}

Result<std::vector<std::string>> Index::aliases_of(Bytes space, const File& file) {
  std::vector<std::string> aliases;
  WAYBILL_TRY(database_.run(
      "SELECT alias FROM aliases INDEXED BY aliases_by_id WHERE space = ?1 AND id = ?2",
      {space, file.id}, [&](Row row) { aliases.push_back(row.text()); }));
  return aliases;
}

Result<bool> Index::has_files(Bytes space) {
  return exists("files WHERE space = ?1 AND missing = 0", {space});
}

Result<bool> Index::has_tag(Bytes tag) {
  return exists("files WHERE tag = ?1", {tag});
}

Result<> Index::write(Bytes space, const File& file) {
  return database_.run(
      R"(
      INSERT INTO files VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, 0)
      ON CONFLICT (space, key) DO UPDATE SET size = ?4, type = ?5, tag = ?6, stored = ?7,
        version = ?8, writer = ?9, origin = ?10, missing = 0)",
      {space, file.id, file.key, static_cast<int64_t>(file.size), file.type, file.tag,
       milliseconds_of(file.stored), file.version, file.writer, file.origin});
}

Result<> Index::give_id(Bytes space, File& file, const std::optional<File>& before) {
  const std::string brought = file.id;
  if (before || brought.empty()) {
    file.id = before ? before->id : random_token();
  }
  if (brought.empty()) {
    return {};
  }
  const auto bearer = look_up(space, {brought}, true);
  WAYBILL_TRY(bearer);
  if (*bearer && (*bearer)->key == file.key) {
    return {};
  }
  const auto living = find(space, {brought});
  WAYBILL_TRY(living);
  if (*living) {
    return fail(ErrorCode::unavailable, "the file was renamed during the upload");
  }
  if (*bearer) {
    WAYBILL_TRY(remove(space, **bearer));
  }
  return before
             ? database_.run("INSERT INTO aliases VALUES (?1, ?2, ?3)", {space, brought, file.id})
             : Result<>();
}

Result<File> Index::put(const Put& how, File file) {
  const auto found = look_up(how.space, {.key = file.key}, true);
  WAYBILL_TRY(found);
  const std::optional<File>& before = *found;
  const bool is_change = before && (how.is_own || before->tag != file.tag);
  if (before) {
    file.version = before->version + (is_change ? 1 : 0);
    file.origin = file.origin.empty() ? before->origin : file.origin;
  }
  WAYBILL_TRY(database_.transact([&]() -> Result<> {
    WAYBILL_TRY(give_id(how.space, file, before));
    WAYBILL_TRY(write(how.space, file));
    if (!is_change || how.announced_as.empty()) {
      return {};
    }
    return database_.run(
        fmt::format(
            "INSERT INTO changes SELECT NULL, ?1, {} FROM files WHERE space = ?2 AND key = ?3",
            columns),
        {how.announced_as, how.space, file.key});
  }));
  return file;
}

Result<> Index::adopt(Bytes space, std::span<const File> files) {
  return database_.transact([&]() -> Result<> {
    for (File file : files) {
      const auto is_known = exists(R"((
          SELECT 1 FROM files WHERE space = ?1 AND key = ?2 UNION ALL
          SELECT 1 FROM chores WHERE space = ?1 AND (key = ?2 OR source = ?2)))",
                                   {space, file.key});
      WAYBILL_TRY(is_known);
      file.id = random_token();
      WAYBILL_TRY(*is_known ? Result<>() : write(space, file));
    }
    return {};
  });
}

Result<File> Index::rename(Bytes space, File file, Bytes key, Bytes tag) {
  WAYBILL_TRY(database_.transact([&]() -> Result<> {
    WAYBILL_TRY(database_.run("DELETE FROM files WHERE space = ?1 AND key = ?2 AND +missing != 0",
                              {space, key}));
    return database_.run("UPDATE files SET key = ?3, tag = ?4 WHERE space = ?1 AND key = ?2",
                         {space, file.key, key, tag});
  }));
  file.key = key;
  file.tag = tag;
  return file;
}

Result<> Index::remove(Bytes space, const File& file) {
  return database_.run("DELETE FROM files WHERE space = ?1 AND id = ?2", {space, file.id});
}

Result<> Index::mark_missing(Bytes space, Bytes key, Time now) {
  return database_.run("UPDATE files SET missing = ?3 WHERE space = ?1 AND key = ?2",
                       {space, key, milliseconds_of(now)});
}

Result<> Index::forget_missing(Bytes space, Time since_before) {
  return database_.run(
      "DELETE FROM files INDEXED BY files_by_age WHERE space = ?1 AND missing BETWEEN 1 AND ?2",
      {space, milliseconds_of(since_before)});
}

Result<std::vector<Change>> Index::changes_after(int64_t number, size_t limit) {
  std::vector<Change> changes;
  WAYBILL_TRY(database_.run("SELECT * FROM changes WHERE number > ?1 ORDER BY number LIMIT ?2",
                            {number, static_cast<int64_t>(limit)}, [&](Row row) {
                              changes.push_back({row.number(), row.text(), read_file(row)});
                            }));
  return changes;
}

Result<> Index::forget_changes_up_to(int64_t number) {
  return database_.run("DELETE FROM changes WHERE number <= ?1", {number});
}

Result<> Index::put_chores(Bytes space, std::span<Chore> chores) {
  return database_.transact([&]() -> Result<> {
    for (Chore& chore : chores) {
      WAYBILL_TRY(database_.run(
          "REPLACE INTO chores VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6) RETURNING number",
          {chore.number, space, chore.key, chore.upload, chore.source, chore.tag},
          [&](Row row) { chore.number = row.number(); }));
    }
    return {};
  });
}

Result<std::vector<Chore>> Index::chores_after(Bytes space, int64_t number, size_t limit) {
  std::vector<Chore> chores;
  WAYBILL_TRY(database_.run(
      "SELECT number, key, upload, source, tag FROM chores WHERE space = ?1 AND number > ?2 "
      "ORDER BY number LIMIT ?3",
      {space, number, static_cast<int64_t>(limit)}, [&](Row row) {
        chores.push_back({row.number(), row.text(), row.text(), row.text(), row.text()});
      }));
  return chores;
}

Result<bool> Index::is_being_renamed(Bytes space, Bytes key) {
  return exists("chores WHERE space = ?1 AND ((key = ?2 AND source != '') OR source = ?2)",
                {space, key});
}

Result<> Index::forget_chore(int64_t number) {
  return database_.run("DELETE FROM chores WHERE number = ?1", {number});
}

}  // namespace waybill::files
