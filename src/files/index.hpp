// What is known of every file, and what is still to be done about some. It is on disk, and a
// change is durable when its call returns, or in a cluster once it is saved. The files worker only.
//
// A space is a bucket in one kind of store, so that neither kind ever sees the other's files.
#pragma once

#include <span>

#include "files/file.hpp"
#include "storage/catalog.hpp"
#include "storage/database.hpp"
#include "storage/disk.hpp"

namespace waybill::files {

// A replacement that has not been announced yet.
struct Change {
  int64_t number = 0;
  std::string bucket;
  File file;
};

// What must be put right at a key in S3, should its work be interrupted.
struct Chore {
  int64_t number = 0;
  std::string key;
  std::string upload;  // a multipart upload to abort
  std::string source;  // the key that is being renamed to this one
  std::string tag;     // the source's
};

class Index {
 public:
  struct Put {
    Bytes space;
    Bytes announced_as;  // the bucket's name; empty if nobody is to be told
    bool is_own = true;  // or else it was seen in S3, and is a change only if the tag is new
  };

  // With a catalog, the file must be new, and is a cache of what that has.
  static Result<Index> open(const std::filesystem::path& file, storage::Catalog* catalog = nullptr);
  // Commits the changes so far to that catalog, if there is one.
  Result<> save();
  // A single node's index, for a cluster to open.
  Result<> copy_to(storage::Catalog& catalog);
  // Those that are not in S3, by their tags.
  Result<std::vector<storage::Disk::Listed>> local_contents();
  // As storage::vacuum_some().
  Result<uint64_t> vacuum_some();

  // Fails if there is none.
  Result<File> get(Bytes space, const Name& name);
  Result<std::optional<File>> find(Bytes space, const Name& name);
  // In order of key, above `after` and up to `last`.
  Result<std::vector<File>> list(Bytes space, Bytes prefix, Bytes after, size_t limit,
                                 std::optional<Bytes> last = {});
  // Those stored up to a time, in order of time and id.
  Result<std::vector<File>> list_old(Bytes space, Time until, const File& after, size_t limit);
  Result<std::vector<std::string>> aliases_of(Bytes space, const File& file);
  Result<bool> has_files(Bytes space);
  Result<bool> has_tag(Bytes tag);

  // It adds the file, or replaces the one with its key. An id that it brings is a link from now on.
  Result<File> put(const Put& how, File file);
  // Adds those whose keys are new and have no chore.
  Result<> adopt(Bytes space, std::span<const File> files);
  // The key must be free.
  Result<File> rename(Bytes space, File file, Bytes key, Bytes tag);
  Result<> remove(Bytes space, const File& file);
  // It has gone from S3, and gets its links back if it returns.
  Result<> mark_missing(Bytes space, Bytes key, Time now);
  Result<> forget_missing(Bytes space, Time since_before);

  Result<std::vector<Change>> changes_after(int64_t number, size_t limit);
  Result<> forget_changes_up_to(int64_t number);

  // Gives each a number if it has none.
  Result<> put_chores(Bytes space, std::span<Chore> chores);
  Result<std::vector<Chore>> chores_after(Bytes space, int64_t number, size_t limit);
  Result<bool> is_being_renamed(Bytes space, Bytes key);
  Result<> forget_chore(int64_t number);

 private:
  using Values = std::initializer_list<storage::Database::Value>;

  Index(storage::Database database, storage::Catalog* catalog)
      : database_(std::move(database)), catalog_(catalog) {}

  Result<std::vector<File>> select(Bytes condition, Values values);
  Result<std::optional<File>> look_up(Bytes space, const Name& name, bool even_missing);
  Result<bool> exists(Bytes query, Values values);
  Result<> write(Bytes space, const File& file);
  Result<> give_id(Bytes space, File& file, const std::optional<File>& before);

  storage::Database database_;
  storage::Catalog* catalog_;
};

}  // namespace waybill::files
