#include "schedules/keeping.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/quantities.hpp"

namespace waybill::schedules {
namespace {

namespace fs = std::filesystem;

constexpr Bytes backup_ending = ".backup";
constexpr Bytes draft_ending = ".part";
constexpr size_t id_size = 8;

// A backup on its way into a folder. The backup's thread only.
class Filing {
 public:
  Filing(Series series, fs::path target, uint64_t reserve, uint64_t size)
      : series_(std::move(series)), target_(std::move(target)), reserve_(reserve), size_(size) {}

  Result<> begin() {
    WAYBILL_TRY(files::make_folder(folder()));
    const auto names = list();
    WAYBILL_TRY(names);
    for (const Bytes name : *names) {  // what a crash has left
      if (name.ends_with(draft_ending) &&
          series_.has(name.substr(0, name.size() - draft_ending.size()))) {
        WAYBILL_TRY(erase(name));
      }
    }
    auto file = storage::Descriptor::open(fmt::format("{}{}", target_.string(), draft_ending),
                                          O_WRONLY | O_CREAT | O_EXCL);
    WAYBILL_TRY(file);
    draft_.emplace(files::Draft{.descriptor = std::move(*file)});
    return {};
  }

  // It may be the disk that messages need, so it gives up as soon as the rest would not fit.
  Result<> add(Bytes piece) {
    files::Draft& draft = draft_.value();
    const auto room = files::check_room(folder(), reserve_, size_ - draft.size);
    if (!room && room.error().catalogued == ErrorCode::disk_full) {
      return fail(Errc::no_space, "{} has no room for a backup of {}, with {} left free",
                  folder().string(), format_size(size_), format_size(reserve_));
    }
    return room ? files::append(draft, piece) : room;
  }

  // Returns how many older ones it has deleted.
  Result<size_t> finish() {
    const storage::Descriptor& file = draft_.value().descriptor;
    WAYBILL_TRY(file.sync());
    if (::rename(file.path().c_str(), target_.c_str()) != 0) {
      return storage::system_failure("rename", file.path());
    }
    draft_.reset();
    WAYBILL_TRY(files::sync_folder(folder()));
    const auto names = list();
    WAYBILL_TRY(names);
    const auto surplus = series_.surplus(*names, target_.filename().string());
    for (const std::string& name : surplus) {
      WAYBILL_TRY(erase(name));
    }
    return surplus.size();
  }

  void abandon() {
    if (draft_) {
      ::unlink(draft_->descriptor.path().c_str());
      draft_.reset();
    }
  }

 private:
  fs::path folder() const { return target_.parent_path(); }

  Result<std::vector<std::string>> list() const {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator at(folder(), error); !error && at != end(at); at.increment(error)) {
      names.push_back(at->path().filename());
    }
    if (error) {
      return fail(Errc::io, "cannot list {}: {}", folder().string(), error.message());
    }
    return names;
  }

  Result<> erase(Bytes name) const {
    const fs::path file = folder() / name;
    return ::unlink(file.c_str()) == 0 ? Result<>() : storage::system_failure("delete", file);
  }

  const Series series_;
  const fs::path target_;
  const uint64_t reserve_;
  const uint64_t size_;
  std::optional<files::Draft> draft_;
};

Task<size_t> file_away(backup::Taking& taking, std::shared_ptr<Filing> filing) {
  auto beginning = taking.aside([filing] { return filing->begin(); });
  WAYBILL_CO_TRY(co_await beginning);
  while (taking.left() > 0) {
    auto adding = taking.next([filing](Bytes piece) { return filing->add(piece); });
    WAYBILL_CO_TRY(co_await adding);
  }
  auto finishing = taking.aside([filing] { return filing->finish(); });
  co_return co_await finishing;
}

}  // namespace

Series::Series(Bytes schedule, Bytes broker_id, size_t keep)
    : start_(fmt::format("{}-{}-", schedule, broker_id.substr(0, id_size))), keep_(keep) {}

std::string Series::name_for(Time taken) const {
  return fmt::format("{}{}{}", start_, backup::stamp_of(taken), backup_ending);
}

bool Series::has(Bytes name) const {
  static const Pattern rest = Pattern::compile(R"(^\d{8}T\d{6}Z\.backup\z)").value();
  return name.starts_with(start_) && rest.matches(name.substr(start_.size()));
}

std::vector<std::string> Series::surplus(std::vector<std::string> names, Bytes newest) const {
  std::erase_if(names, [&](Bytes name) { return name == newest || !has(name); });
  std::ranges::sort(names);
  names.resize(names.size() - std::min(names.size(), keep_ - 1));
  return names;
}

Task<> keep_in_folder(backup::Taking& taking, const Series& series, const fs::path& folder,
                      Kept& kept) {
  kept.place = folder / series.name_for(taking.description().taken);
  const auto filing =
      std::make_shared<Filing>(series, kept.place, taking.source().depot.reserve(), taking.left());
  auto filing_away = file_away(taking, filing);
  const auto deleted = co_await filing_away;
  auto clearing = taking.aside([filing] {
    filing->abandon();
    return Result<>();
  });
  co_await clearing;
  WAYBILL_CO_TRY(deleted);
  kept.deleted = *deleted;
  co_return {};
}

}  // namespace waybill::schedules
