#include "postgres/journal_store.hpp"

#include "postgres/volume.hpp"
#include "storage/format.hpp"
#include "storage/memory_catalog.hpp"

namespace waybill::postgres {
namespace {

using storage::Catalog;
using storage::Disk;
using storage::File;

constexpr const char* manifest_kind = "manifest";
constexpr size_t documents_at_once = 1024;

class VolumeCatalog final : public Catalog {
 public:
  explicit VolumeCatalog(Volume& volume) : volume_(volume) {}

  Result<> for_each(std::string_view kind, const Visitor& visit) override {
    return walk({.kind = kind}, SIZE_MAX, visit);
  }

  Result<> for_last(std::string_view kind, Bytes bound, size_t limit,
                    const Visitor& visit) override {
    return walk({.kind = kind, .bound = bound, .is_downward = true}, limit, visit);
  }

  Result<> commit(std::span<const Change> changes) override {
    volume_.change(changes);
    return volume_.commit();
  }

  Result<> verify() override { return {}; }

 private:
  Result<> walk(Tables::Range range, size_t most, const Visitor& visit) {
    std::string last;
    for (; most > 0; most -= range.limit) {
      range.limit = std::min(most, documents_at_once);
      const auto found = volume_.documents(range);
      WAYBILL_TRY(found);
      for (const auto& [key, body] : *found) {
        WAYBILL_TRY(visit(key, body));
      }
      if (found->size() < range.limit) {
        break;
      }
      last = found->back().first;
      range.bound = last;
    }
    return {};
  }

  Volume& volume_;
};

// The files whose names start with one prefix.
class VolumeDisk : public Disk {
 public:
  VolumeDisk(Volume& volume, Bytes prefix, const JournalStore::Settings& settings)
      : volume_(volume), prefix_(prefix), settings_(settings) {}

  Result<std::unique_ptr<File>> open(const std::string& name, Mode mode) override {
    return volume_.open(prefix_ + name, mode);
  }

  Result<std::vector<Listed>> list() override { return volume_.list(prefix_); }

  Result<> rename(const std::string& from, const std::string& /*to*/) override {
    return fail(Errc::not_implemented, "{} cannot be renamed", path(from));
  }

  Result<> remove(const std::string& name) override { return volume_.remove(prefix_ + name); }
  Result<> sync_directory() override { return volume_.commit(); }

  Result<Space> space() override {
    const uint64_t most = settings_.most_bytes;
    return Space{most, most - std::min(most, volume_.size_of(prefix_))};
  }

  std::string path(const std::string& name) const override {
    return fmt::format("{}{} (journal {} in the database)", prefix_, name, settings_.journal);
  }

 protected:
  Volume& volume_;

 private:
  const std::string prefix_;
  const JournalStore::Settings& settings_;
};

// It is overwritten whole, again and again, so it is kept as a document.
class ManifestFile final : public File {
 public:
  ManifestFile(Volume& volume, std::string& content) : volume_(volume), content_(content) {}

  Result<size_t> read(uint64_t offset, std::span<char> into) override {
    return content_.copy(into.data(), into.size(), std::min<uint64_t>(offset, content_.size()));
  }

  Result<> write(uint64_t offset, Bytes bytes) override {
    ensure(offset == 0);
    content_ = bytes;
    volume_.change(std::array{Catalog::Change{manifest_kind, "", content_}});
    return {};
  }

  Result<> allocate(uint64_t /*size*/) override { return {}; }
  Result<> sync() override { return volume_.commit(); }
  void forget_cached() override {}
  Result<uint64_t> size() override { return content_.size(); }

 private:
  Volume& volume_;
  std::string& content_;
};

// What need not outlive the run, such as the spill, stays on the node.
class JournalDisk final : public VolumeDisk {
 public:
  JournalDisk(Volume& volume, Disk& scratch, const JournalStore::Settings& settings)
      : VolumeDisk(volume, "journal/", settings), scratch_(scratch) {}

  Result<> load(Catalog& catalog) {
    return catalog.for_each(manifest_kind, [&](Bytes /*key*/, Bytes body) {
      manifest_ = body;
      return Result<>();
    });
  }

  Result<std::unique_ptr<File>> open(const std::string& name, Mode mode) override {
    if (name == storage::manifest_name) {
      return std::make_unique<ManifestFile>(volume_, manifest_);
    }
    return is_lasting(name) ? VolumeDisk::open(name, mode) : scratch_.open(name, mode);
  }

  Result<std::vector<Listed>> list() override {
    auto files = scratch_.list();
    WAYBILL_TRY(files);
    std::erase_if(*files, [](const Listed& file) { return is_lasting(file.name); });
    const auto lasting = VolumeDisk::list();
    files->insert(files->end(), lasting->begin(), lasting->end());
    if (!manifest_.empty()) {
      files->push_back({storage::manifest_name, manifest_.size()});
    }
    return files;
  }

  Result<> remove(const std::string& name) override {
    return is_lasting(name) ? VolumeDisk::remove(name) : scratch_.remove(name);
  }

  // A worker asks this every second.
  Result<Space> space() override {
    WAYBILL_TRY(volume_.tidy());
    const auto local = scratch_.space();
    WAYBILL_TRY(local);
    const Space own = VolumeDisk::space().value();
    return Space{std::min(own.total, local->total), std::min(own.free, local->free)};
  }

  std::string path(const std::string& name) const override {
    return name.empty() || is_lasting(name) ? VolumeDisk::path(name) : scratch_.path(name);
  }

 private:
  Disk& scratch_;
  std::string manifest_;  // of whichever thread writes the journal
};

class StoreOnTables : public JournalStore {
 public:
  StoreOnTables(Tables& tables, Disk& scratch, Settings settings)
      : settings_(std::move(settings)),
        tenure_(tables, settings_.run),
        journal_(volume_, scratch, settings_) {}

  Result<> open() override {
    WAYBILL_TRY(volume_.load());
    return journal_.load(catalog_);
  }

  Disk& journal() override { return journal_; }
  Disk& trace() override { return trace_; }
  Catalog& catalog() override { return catalog_; }
  void abandon() override { tenure_.abandon(); }
  bool is_fenced() const override { return tenure_.is_fenced(); }

 private:
  const Settings settings_;
  Tenure tenure_;
  Volume volume_{tenure_};
  VolumeCatalog catalog_{volume_};
  JournalDisk journal_;
  VolumeDisk trace_{volume_, "trace/", settings_};
};

struct Belongings {
  std::unique_ptr<Tables> tables;
  std::unique_ptr<Disk> scratch;
};

class StoreOnPostgres final : Belongings, public StoreOnTables {
 public:
  StoreOnPostgres(Belongings belongings, const Settings& settings)
      : Belongings(std::move(belongings)), StoreOnTables(*tables, *scratch, settings) {}
};

}  // namespace

Result<std::unique_ptr<JournalStore>> JournalStore::make(const Settings& settings) {
  std::error_code error;
  if (std::filesystem::create_directories(settings.scratch, error); error) {
    return fail(Errc::io, "cannot create {}: {}", settings.scratch.string(), error.message());
  }
  auto scratch = storage::open_disk(settings.scratch);
  WAYBILL_TRY(scratch);
  return std::make_unique<StoreOnPostgres>(
      Belongings{make_tables(settings.address, settings.safety, settings.journal),
                 std::move(*scratch)},
      settings);
}

std::unique_ptr<JournalStore> JournalStore::make(Tables& tables, Disk& scratch, uint64_t run) {
  return std::make_unique<StoreOnTables>(tables, scratch, Settings{.run = run});
}

bool is_lasting(const std::string& name) {
  const auto segment = storage::parse_segment_name(name);
  return segment ? in_journal(*segment) : name == storage::manifest_name;
}

storage::Limits fit_to_database(storage::Limits limits) {
  limits.spare_segments = 0;
  limits.writes_zeros_ahead = false;
  // Replaying a removal may have to read an index page, and an adoption has little time.
  limits.changes_between_checkpoints =
      std::min<size_t>(limits.changes_between_checkpoints, 250'000);
  return limits;
}

Result<std::unique_ptr<Catalog>> read_main_catalog(Database& database) {
  auto rows = rows_of(database.run(R"(
      SELECT kind, key, body FROM documents WHERE journal = 0
      AND kind NOT IN ('audit', 'version', 'version-changes', 'file-index', 'manifest'))"));
  WAYBILL_TRY(rows);
  std::vector<Catalog::Change> documents;
  for (auto& row : rows->values) {
    documents.push_back({std::move(row[0]), std::move(row[1]), std::move(row[2])});
  }
  auto catalog = std::make_unique<storage::MemoryCatalog>();
  WAYBILL_TRY(catalog->commit(documents));
  return catalog;
}

}  // namespace waybill::postgres
