// A backup goes up in parts, each of which passes through the disk. The object exists only once
// all are there.
#include "backup/documents.hpp"
#include "files/s3_client.hpp"
#include "schedules/keeping.hpp"

namespace waybill::schedules {
namespace {

constexpr uint64_t least_part_size = 16 * mib;

// The backup's thread only, until it is whole.
struct Part {
  Result<> add(const std::filesystem::path& scratch_folder, Bytes piece) {
    if (!draft) {
      auto file = backup::make_scratch_file(scratch_folder);
      WAYBILL_TRY(file);
      draft.emplace(files::Draft{.descriptor = std::move(*file), .is_to_stay = false});
    }
    hash.add(piece);
    return files::append(*draft, piece);
  }

  std::optional<files::Draft> draft;
  files::Sha256 hash;
};

class Uploading {
 public:
  Uploading(backup::Taking& taking, const definitions::Schedule& schedule)
      : taking_(taking),
        ledger_(taking.source().context().ledger),
        note_("backup upload " + schedule.name),
        s3_(taking.source().depot, schedule.s3.value()) {}

  // A store keeps the parts of an unfinished upload, and charges for them, until it is told. So the
  // ledger has each one, for when a crash or the store's own outage prevents that.
  Task<> abort_unfinished() {
    const Bytes note = ledger_.find(note_);
    if (!note.empty()) {
      const size_t space = note.find(' ');
      const files::Chore upload{.key = std::string(note.substr(0, space)),
                                .upload = std::string(note.substr(space + 1))};
      WAYBILL_CO_TRY(co_await s3_.abort_upload(upload));
      ledger_.erase(note_);
    }
    co_return {};
  }

  Task<> upload(const std::string& key) {
    const std::string type = "application/x-waybill-backup";
    const auto id = co_await s3_.begin_upload(key, type);
    WAYBILL_CO_TRY(id);
    const files::Chore upload{.key = key, .upload = *id};
    ledger_.put(note_, key + " " + *id);
    const uint64_t part_size =
        std::max(least_part_size, taking_.left() / files::S3Client::most_parts + 1);
    std::vector<std::string> tags;
    while (taking_.left() > 0) {
      const auto tag = co_await upload_part(upload, tags.size() + 1, part_size);
      WAYBILL_CO_TRY(tag);
      tags.push_back(*tag);
    }
    WAYBILL_CO_TRY(co_await s3_.complete_upload(upload, tags));
    ledger_.erase(note_);
    co_return {};
  }

  // Returns how many.
  Task<size_t> delete_surplus(const Series& series, const std::string& newest) {
    std::vector<std::string> names;
    for (std::string from;;) {
      const auto listing = co_await s3_.list(from);
      WAYBILL_CO_TRY(listing);
      for (const files::File& file : listing->files) {
        if (series.has(file.key)) {
          names.push_back(file.key);
        }
      }
      if (from = listing->next; from.empty()) {
        break;
      }
    }
    const std::vector<std::string> surplus = series.surplus(std::move(names), newest);
    for (const std::string& name : surplus) {
      WAYBILL_CO_TRY(co_await s3_.remove(name));
    }
    co_return surplus.size();
  }

 private:
  Task<std::string> upload_part(const files::Chore& upload, size_t number, uint64_t size) {
    const auto part = std::make_shared<Part>();
    const uint64_t left_after = taking_.left() - std::min(size, taking_.left());
    while (taking_.left() > left_after) {
      auto adding = taking_.next([part, folder = taking_.source().data_folder](Bytes piece) {
        return part->add(folder, piece);
      });
      WAYBILL_CO_TRY(co_await adding);
    }
    const files::S3Client::Payload payload{part->draft.value(), part->hash.finish()};
    const auto tag = co_await s3_.put_part(upload, number, payload);
    auto closing = taking_.aside([part] {
      part->draft.reset();
      return Result<>();
    });
    co_await closing;
    co_return tag;
  }

  backup::Taking& taking_;
  engine::Ledger& ledger_;
  const std::string note_;
  files::S3Client s3_;
};

}  // namespace

Task<> keep_in_s3(backup::Taking& taking, const Series& series,
                  const definitions::Schedule& schedule, Kept& kept) {
  const std::string name = series.name_for(taking.description().taken);
  kept.place = fmt::format("s3://{}/{}{}", schedule.s3->bucket, schedule.s3->prefix, name);
  Uploading uploading(taking, schedule);
  co_await uploading.abort_unfinished();  // if that fails, a backup matters more
  const Result<> uploaded = co_await uploading.upload(name);
  if (!uploaded) {
    co_await uploading.abort_unfinished();
    co_return uploaded;
  }
  const auto deleted = co_await uploading.delete_surplus(series, name);
  if (!deleted) {
    co_return fail(Errc::io, "{} is whole, but older backups could not be deleted: {}", kept.place,
                   deleted.error().text);
  }
  kept.deleted = *deleted;
  co_return {};
}

}  // namespace waybill::schedules
