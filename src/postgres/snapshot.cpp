#include "postgres/snapshot.hpp"

#include "postgres/tables.hpp"
#include "storage/format.hpp"

namespace waybill::postgres {
namespace {

using Listed = storage::Disk::Listed;

enum class Holds : uint8_t { fence, file, document };

// One statement, and so one instant. The server keeps its rows until they have been fetched.
constexpr const char* declare_everything = R"(
  DECLARE everything NO SCROLL CURSOR WITH HOLD FOR
  SELECT 0, number, '', ''::bytea, ''::bytea, batch FROM journals
  UNION ALL
  SELECT 1, journal, name, convert_to(part, 'UTF8'), '', coalesce(size, end_of(part)) FROM files
  WHERE name IS NOT NULL
  UNION ALL
  SELECT 2, journal, kind, key, body, 0 FROM documents)";

class FrozenParts final : public storage::FrozenFiles {
 public:
  explicit FrozenParts(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  void add(Bytes name, const std::string& part, uint64_t size) {
    files_.push_back({std::string(name), size});
    parts_.emplace(name, part);
  }
  void add_manifest(const std::string& content) {
    files_.push_back({storage::manifest_name, content.size()});
    manifest_ = content;
  }

  Result<std::vector<Listed>> list() override { return files_; }

  Result<> read(const Listed& file, uint64_t offset, std::span<char> into) override {
    if (file.name == storage::manifest_name) {
      manifest_.copy(into.data(), into.size(), offset);
      return {};
    }
    std::ranges::fill(into, '\0');
    const auto run = [this](const Database::Statement& one) {
      return database_->run(one.text, one.parameters);
    };
    WAYBILL_TRY(read_part(run, parts_.at(file.name), next_batch, offset, into));
    if (offset + into.size() < file.size) {
      return {};
    }
    // A new connection is made without a word, and it may be to another server.
    const auto held = rows_of(database_->run("SELECT current_setting('waybill.frozen', true)"));
    WAYBILL_TRY(held);
    return held->values.at(0).at(0) == "yes"
               ? Result<>()
               : fail(Errc::io, "the database: the connection broke during the backup");
  }

  uint64_t next_batch = 0;

 private:
  const std::shared_ptr<Database> database_;
  std::vector<Listed> files_;
  std::map<std::string, std::string, std::less<>> parts_;  // by the file's name
  std::string manifest_;
};

struct FrozenJournal {
  // Returns whether it is none of its own, but one for the catalog.
  bool take(const std::vector<std::string>& row) {
    const auto holds = static_cast<Holds>(number_in(row[0]));
    const Bytes name = row[2];
    if (holds == Holds::fence) {
      journal->next_batch = trace->next_batch = number_in(row[5]);
    } else if (holds == Holds::file) {
      (name.starts_with("trace/") ? trace : journal)
          ->add(name.substr(name.find('/') + 1), row[3], number_in(row[5]));
    } else if (name == storage::manifest_name) {
      journal->add_manifest(row[4]);
    }
    return holds == Holds::document && name != storage::manifest_name;
  }

  std::shared_ptr<FrozenParts> journal;
  std::shared_ptr<FrozenParts> trace;
};

}  // namespace

Result<Snapshot> take_snapshot(Database::Address address,
                               const std::function<storage::Catalog&(unsigned)>& catalog_of) {
  address.timeout = 60s;
  address.first_statement = "SET lock_timeout = 0";
  const auto database = std::make_shared<Database>(std::move(address));
  const auto locks =
      rows_of(database->run(fmt::format("SELECT set_config('waybill.frozen', 'yes', false), "
                                        "pg_advisory_lock_shared({}, number) IS NULL FROM journals",
                                        sweeping_lock)));
  WAYBILL_TRY(locks);
  std::vector<FrozenJournal> journals;
  while (journals.size() < locks->values.size()) {
    journals.push_back(
        {std::make_shared<FrozenParts>(database), std::make_shared<FrozenParts>(database)});
  }
  WAYBILL_TRY(rows_of(database->run(declare_everything)));
  for (bool has_more = true; has_more;) {
    auto rows = rows_of(database->run("FETCH 256 FROM everything"));
    WAYBILL_TRY(rows);
    has_more = !rows->values.empty();
    for (auto& row : rows->values) {
      if (const unsigned number = number_in(row[1]); journals.at(number).take(row)) {
        WAYBILL_TRY(catalog_of(number).commit(std::array{
            storage::Catalog::Change{std::move(row[2]), std::move(row[3]), std::move(row[4])}}));
      }
    }
  }
  WAYBILL_TRY(rows_of(database->run("CLOSE everything")));
  const auto runs = rows_of(database->run("SELECT last_value FROM runs"));
  WAYBILL_TRY(runs);
  Snapshot snapshot{.last_run = static_cast<uint64_t>(number_in(runs->values.at(0).at(0)))};
  for (auto& [journal, trace] : journals) {
    snapshot.journals.push_back({std::move(journal), std::move(trace)});
  }
  return snapshot;
}

}  // namespace waybill::postgres
