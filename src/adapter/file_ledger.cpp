#include "adapter/file_ledger.hpp"

#include <fcntl.h>

#include "base/random.hpp"
#include "files/file_row.hpp"
#include "link/file_pull.hpp"

namespace waybill::adapter {
namespace {

namespace fs = std::filesystem;
using Row = storage::Database::Row;

constexpr int64_t format = 1;

// Both tables have the same columns. A copy whose key another has taken is `refused` for that key.
constexpr const char* schema = R"(
  CREATE TABLE uploads (
    system TEXT, bucket TEXT, id TEXT, key TEXT, size INTEGER, type TEXT, tag TEXT, stored INTEGER,
    version INTEGER, writer TEXT, content TEXT UNIQUE, number INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT, refused INTEGER, used INTEGER
  );
  CREATE INDEX uploads_by_id ON uploads (system, bucket, id);
  CREATE INDEX uploads_by_key ON uploads (system, bucket, key);
  CREATE INDEX uploads_in_order ON uploads (system, refused, number);
  CREATE TABLE copies (
    system TEXT, bucket TEXT, id TEXT, key TEXT, size INTEGER, type TEXT, tag TEXT, stored INTEGER,
    version INTEGER, writer TEXT, content TEXT UNIQUE, number INTEGER PRIMARY KEY,
    digest TEXT, refused INTEGER, used INTEGER
  );
  CREATE UNIQUE INDEX copies_by_id ON copies (system, bucket, id);
  CREATE INDEX copies_by_key ON copies (system, bucket, key);
  CREATE INDEX copies_by_use ON copies (used, number, size);
  CREATE TABLE aliases (
    system TEXT, bucket TEXT, alias TEXT, id TEXT, PRIMARY KEY (system, bucket, alias)
  ) WITHOUT ROWID;
  CREATE INDEX aliases_by_id ON aliases (system, bucket, id);
)";

Held read_held(Row& row) {
  return {.system = row.text(),
          .bucket = row.text(),
          .file = files::take_file(row),
          .content = row.text(),
          .number = row.number(),
          .digest = row.text(),
          .is_refused = row.number() != 0,
          .used = Time(Duration(row.number()))};
}

}  // namespace

Result<FileLedger> FileLedger::open(const fs::path& path) {
  WAYBILL_TRY(files::make_folder(path));
  auto database = storage::Database::open(path.parent_path() / "held.db", schema, format);
  WAYBILL_TRY(database);
  FileLedger ledger(path, std::move(*database));
  link::for_each_file(path, [&](const fs::path& file) { ledger.release(file.filename()); });
  return ledger;
}

Result<std::vector<Held>> FileLedger::select(Bytes table, Bytes condition, Values values) {
  std::vector<Held> all;
  WAYBILL_TRY(database_.run(fmt::format("SELECT * FROM {} WHERE {}", table, condition), values,
                            [&](Row row) { all.push_back(read_held(row)); }));
  return all;
}

FileLedger::Found FileLedger::select_one(Bytes table, Bytes condition, Values values) {
  auto all = select(table, fmt::format("{} LIMIT 1", condition), values);
  WAYBILL_TRY(all);
  return all->empty() ? std::nullopt : std::optional(std::move(all->front()));
}

Result<> FileLedger::insert(Bytes table, const Held& held) {
  const files::File& file = held.file;
  return database_.run(
      fmt::format("REPLACE INTO {} VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, NULL, "
                  "?12, 0, ?13)",
                  table),
      {held.system, held.bucket, file.id, file.key, static_cast<int64_t>(file.size), file.type,
       file.tag, milliseconds_of(file.stored), file.version, file.writer, held.content, held.digest,
       milliseconds_of(held.used)});
}

Result<> FileLedger::take_in(const files::Draft& draft, const std::string& content) {
  WAYBILL_TRY(draft.descriptor.sync_data());
  WAYBILL_TRY(link::move_file(draft.descriptor.path(), path_ / content));
  return files::sync_folder(path_);
}

void FileLedger::release(const std::string& content) {
  bool is_wanted = false;
  const Result<> asked = database_.run(
      "SELECT 1 FROM uploads WHERE content = ?1 UNION ALL SELECT 1 FROM copies WHERE content = ?1",
      {content}, [&](Row /*row*/) { is_wanted = true; });
  if (std::error_code absent; asked && !is_wanted && !content.empty()) {
    fs::remove(path_ / content, absent);
  }
}

Result<storage::Descriptor> FileLedger::open_content(const Held& held) const {
  auto content = storage::Descriptor::open(path_ / held.content, O_RDONLY);
  std::error_code error;
  const uint64_t size = fs::file_size(path_ / held.content, error);
  if (error ? error == std::errc::no_such_file_or_directory : size != held.file.size) {
    return fail(Errc::damaged, "{} is missing, or has another size than when it was stored",
                (path_ / held.content).string());
  }
  return content;
}

Result<std::string> FileLedger::add_upload(Held& upload, files::Draft draft) {
  files::File& file = upload.file;
  const link::Mention mention{upload.bucket, {file.id, file.key}};
  upload.content = file.tag = draft.tag;
  file.size = draft.size;
  std::string replaced;
  Result<> added = take_in(draft, upload.content);
  added = !added ? added : database_.transact([&]() -> Result<> {
    const auto earlier = latest_upload({upload.system, mention});
    const auto copy = find_copy({upload.system, mention});
    WAYBILL_TRY(earlier);
    WAYBILL_TRY(copy);
    if (*earlier) {
      file.id = (*earlier)->file.id;
      file.key = (*earlier)->file.key.empty() ? file.key : (*earlier)->file.key;
      replaced = (*earlier)->content;
      WAYBILL_TRY(database_.run("DELETE FROM uploads WHERE content = ?1", {replaced}));
    } else if (*copy && !file.id.empty()) {
      file.key = (*copy)->file.key;
    }
    file.id = file.id.empty() ? random_token() : file.id;
    return insert("uploads", upload);
  });
  // After a failed sync, only the next start can tell which of them the table has.
  if (added || added.error().code != Errc::sync_failed) {
    release(replaced);
    release(upload.content);
  }
  if (std::error_code absent; !added) {
    fs::remove(draft.descriptor.path(), absent);
    return std::unexpected(added.error());
  }
  return replaced;
}

FileLedger::Found FileLedger::latest_upload(const Sought& sought) {
  const auto& [bucket, name] = sought.mention;
  return select_one("uploads",
                    fmt::format("system = ?1 AND bucket = ?2 AND {} = ?3 ORDER BY number DESC",
                                name.id.empty() ? "key" : "id"),
                    {sought.system, bucket, name.id.empty() ? name.key : name.id});
}

FileLedger::Found FileLedger::upload_by_token(Bytes system, Bytes token) {
  return select_one("uploads", "content = ?2 AND system = ?1", {system, token});
}

FileLedger::Found FileLedger::first_upload_for(const Sought& sought) {
  Found own = latest_upload(sought);
  WAYBILL_TRY(own);
  std::string key = *own ? (*own)->file.key : "";
  if (!*own) {  // the link may be that of a file which has been replaced by its key
    const auto copy = find_copy(sought);
    WAYBILL_TRY(copy);
    key = *copy ? (*copy)->file.key : "";
  }
  if (key.empty()) {
    return *own && !(*own)->is_refused ? own : std::optional<Held>();
  }
  return select_one("uploads INDEXED BY uploads_by_key",
                    "system = ?1 AND bucket = ?2 AND key = ?3 AND NOT refused ORDER BY number",
                    {sought.system, sought.mention.bucket, key});
}

FileLedger::Found FileLedger::next_upload(Bytes system, int64_t after) {
  return select_one("uploads", "system = ?1 AND refused = 0 AND number > ?2 ORDER BY number",
                    {system, after});
}

Result<> FileLedger::finish_upload(const Held& upload) {
  const files::File& file = upload.file;
  const link::Mention mention{upload.bucket, {file.key.empty() ? file.id : "", file.key}};
  const auto still = upload_by_token(upload.system, upload.content);
  const auto older = find_copy({upload.system, mention});
  WAYBILL_TRY(still);
  WAYBILL_TRY(older);
  if (*still && *older) {
    // Its tag is not the hub's, so it is good only while there is no link.
    WAYBILL_TRY(database_.run(
        "UPDATE copies SET content = ?2, tag = ?2, size = ?3, type = ?4 WHERE content = ?1",
        {(*older)->content, upload.content, static_cast<int64_t>(file.size), file.type}));
    release((*older)->content);
  }
  return remove_upload(upload);
}

Result<> FileLedger::remove_upload(const Held& upload) {
  WAYBILL_TRY(database_.run("DELETE FROM uploads WHERE content = ?1", {upload.content}));
  release(upload.content);
  return {};
}

Result<> FileLedger::refuse_upload(const Held& upload) {
  return database_.run("UPDATE uploads SET refused = 1 WHERE content = ?1", {upload.content});
}

Result<> FileLedger::retry_uploads(Bytes system, Bytes bucket, int64_t max_size) {
  return database_.run(
      "UPDATE uploads SET refused = 0 WHERE system = ?1 AND refused = 1 AND +bucket = ?2 "
      "AND size <= ?3",
      {system, bucket, max_size});
}

FileLedger::Found FileLedger::find_copy(const Sought& sought) {
  constexpr Bytes by_key = "system = ?1 AND bucket = ?2 AND key = ?3 AND NOT refused";
  constexpr Bytes by_id = R"(system = ?1 AND bucket = ?2 AND id = coalesce(
      (SELECT id FROM aliases WHERE system = ?1 AND bucket = ?2 AND alias = ?3), ?3))";
  const auto& [bucket, name] = sought.mention;
  return select_one("copies", name.id.empty() ? by_key : by_id,
                    {sought.system, bucket, name.id.empty() ? name.key : name.id});
}

Result<> FileLedger::put_copy(Held copy, const files::Name& alias, const files::Draft* draft) {
  const files::File& file = copy.file;
  const link::Mention own{copy.bucket, {file.id}};
  const auto before = find_copy({copy.system, own});
  WAYBILL_TRY(before);
  if (draft != nullptr) {
    copy.content = random_uuid();
    WAYBILL_TRY(take_in(*draft, copy.content));
  }
  const Result<> put = database_.transact([&]() -> Result<> {
    WAYBILL_TRY(database_.run(
        "UPDATE copies SET refused = 1 WHERE system = ?1 AND bucket = ?2 AND key = ?3",
        {copy.system, copy.bucket, file.key}));
    WAYBILL_TRY(insert("copies", copy));
    return alias.id.empty() || alias.id == file.id
               ? Result<>()
               : database_.run("REPLACE INTO aliases VALUES (?1, ?2, ?3, ?4)",
                               {copy.system, copy.bucket, alias.id, file.id});
  });
  if (put || put.error().code != Errc::sync_failed) {
    release(*before ? (*before)->content : "");
    release(copy.content);
  }
  return put;
}

Result<> FileLedger::note_use(const Held& copy, Time now) {
  return database_.run("UPDATE copies SET used = ?2 WHERE content = ?1",
                       {copy.content, milliseconds_of(now)});
}

// One that has been replaced meanwhile stays.
Result<> FileLedger::remove_copy(const Held& copy) {
  WAYBILL_TRY(database_.transact([&]() -> Result<> {
    WAYBILL_TRY(database_.run(R"(DELETE FROM aliases WHERE (system, bucket, id) IN
                                   (SELECT system, bucket, id FROM copies WHERE content = ?1))",
                              {copy.content}));
    return database_.run("DELETE FROM copies WHERE content = ?1", {copy.content});
  }));
  release(copy.content);
  return {};
}

Result<uint64_t> FileLedger::size_of_copies() {
  uint64_t size = 0;
  WAYBILL_TRY(
      database_.run("SELECT sum(size) FROM copies", {}, [&](Row row) { size = row.number(); }));
  return size;
}

Result<std::vector<Held>> FileLedger::copies_after(const Held& last, size_t limit) {
  return select("copies", "(used, number) > (?1, ?2) ORDER BY used, number LIMIT ?3",
                {milliseconds_of(last.used), last.number, static_cast<int64_t>(limit)});
}

Result<std::vector<std::string>> FileLedger::mentions_of(const Held& copy) {
  std::vector mentions{files::mention_of(files::files_path, copy.bucket, copy.file.key),
                       files::mention_of(files::links_path, copy.bucket, copy.file.id)};
  WAYBILL_TRY(database_.run(
      "SELECT alias FROM aliases WHERE system = ?1 AND bucket = ?2 AND id = ?3",
      {copy.system, copy.bucket, copy.file.id}, [&](Row row) {
        mentions.push_back(files::mention_of(files::links_path, copy.bucket, row.text()));
      }));
  return mentions;
}

}  // namespace waybill::adapter
