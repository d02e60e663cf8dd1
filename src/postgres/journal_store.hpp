// All that one run of a journal keeps in the database, as the disks and the catalog that an engine
// works with. It has two connections. Calls block, and while the database is away they go on
// trying. Once another run has the journal, they fail with Errc::sync_failed.
#pragma once

#include "postgres/schema.hpp"
#include "storage/catalog.hpp"
#include "storage/disk.hpp"
#include "storage/limits.hpp"

namespace waybill::postgres {

class Tables;

class JournalStore {
 public:
  struct Settings {
    Database::Address address;
    Safety safety = Safety::standby;
    unsigned journal = 0;
    uint64_t run = 0;               // which the journal's row has been given
    std::filesystem::path scratch;  // a local folder for this journal alone; made if missing
    // Publishers are held as the journal nears this size. SQL cannot ask for a disk's free space.
    uint64_t most_bytes = UINT64_MAX;
  };

  // It does not reach for the database yet, so that open() can be abandoned too.
  static Result<std::unique_ptr<JournalStore>> make(const Settings& settings);
  // On other tables than PostgreSQL's.
  static std::unique_ptr<JournalStore> make(Tables& tables, storage::Disk& scratch, uint64_t run);
  virtual ~JournalStore() = default;

  // Once, before the disks and the catalog are used.
  virtual Result<> open() = 0;

  virtual storage::Disk& journal() = 0;
  virtual storage::Disk& trace() = 0;
  virtual storage::Catalog& catalog() = 0;  // unlike others, for any number of threads

  // Makes every call that is blocked, and every later one, fail as if fenced. Any thread.
  virtual void abandon() = 0;
  // Whether a call has found that this run no longer has the journal. Any thread.
  virtual bool is_fenced() const = 0;
};

// Whether a file of the journal's is kept in the database, rather than in the scratch folder.
bool is_lasting(const std::string& name);

// Those of Limits::for_disk() for journal().space(), as a journal in a database needs them.
storage::Limits fit_to_database(storage::Limits limits);

// The catalog of journal 0 as it is at this instant, without the history and the audit log. It is
// in memory. Fails with Errc::io while the database is away.
Result<std::unique_ptr<storage::Catalog>> read_main_catalog(Database& database);

}  // namespace waybill::postgres
