#include "adapter/file_copies.hpp"

#include "base/log.hpp"
#include "files/sha256.hpp"

namespace waybill::adapter {
namespace {

using files::Folder;

// Each has a few pieces in memory.
constexpr size_t most_pulls = 16;
constexpr size_t copies_at_once = 64;
constexpr Duration wait_for_a_message = 1h;
// For whoever has asked for it to open it, and for a message that the hub sends on trust.
constexpr Duration grace = 3s;
constexpr Duration least_rest = 1s;
constexpr Duration most_rest = 5min;
// Reading the queues takes at most this share of the time.
constexpr int rest_for_each_sweep = 20;
// There is one census at a time.
constexpr const char* census_lock = "census";

}  // namespace

FileCopies::FileCopies(files::Depot& depot, const std::filesystem::path& data_folder,
                       CopyBounds bounds)
    : depot_(depot),
      path_(data_folder / files::folder_name / "held"),
      bounds_(bounds),
      arrivals_(depot, data_folder),
      timer_(depot.clock(), [this] { review(); }) {
  std::error_code unknown;
  is_in_use_ = std::filesystem::exists(path_.parent_path(), unknown) || unknown;
  if (is_in_use_) {
    timer_.start(grace);
  }
}

Result<> FileCopies::open_ledger() {
  if (!ledger_) {
    auto opened = FileLedger::open(path_);
    WAYBILL_TRY(opened);
    ledger_.emplace(std::move(*opened));
  }
  return {};
}

Task<std::optional<Held>> FileCopies::find(const std::string& system, const Mention& mention) {
  co_return co_await in_ledger(
      [&](FileLedger& ledger) { return ledger.find_copy({system, mention}); });
}

Task<> FileCopies::remove(const std::string& system, const Mention& mention) {
  co_return co_await in_ledger([&](FileLedger& ledger) -> Result<> {
    const auto copy = ledger.find_copy({system, mention});
    WAYBILL_TRY(copy);
    return *copy ? ledger.remove_copy(**copy) : Result<>();
  });
}

// Each note is a sync.
bool FileCopies::is_worth_noting(Time used) const {
  return depot_.clock().now() - used >= std::min<Duration>(bounds_.keep / 20, 1min);
}

Task<> FileCopies::note_use(const Held& copy) {
  const Time now = depot_.clock().now();
  if (!is_worth_noting(copy.used)) {
    co_return {};
  }
  co_return co_await in_ledger([&](FileLedger& ledger) { return ledger.note_use(copy, now); });
}

Task<> FileCopies::fetch(FileLine& line, const std::string& system, const Mention& mention,
                         const files::File& file, bool is_for_a_message) {
  const Mention own{mention.bucket, {file.id}};
  files::Locks::Hold hold(depot_.locks(), fmt::format("copy/{}/{}", system, own.text()));
  co_await hold.take();
  const Duration stay = is_for_a_message ? wait_for_a_message : grace;
  pin(mention.text(), stay);
  Held copy{.system = system, .bucket = mention.bucket, .file = file, .used = depot_.clock().now()};
  const auto has_it = co_await in_ledger([&](FileLedger& ledger) -> Result<bool> {
    const auto known = ledger.find_copy({system, own});
    const auto named = ledger.find_copy({system, mention});
    WAYBILL_TRY(known);
    WAYBILL_TRY(named);
    if (!*known || (*known)->file.tag != file.tag || !ledger.open_content(**known)) {
      return false;
    }
    copy.content = (*known)->content;
    copy.used = (*known)->used;
    if (!*named || (*named)->content != copy.content || (*known)->file.key != file.key) {
      WAYBILL_TRY(ledger.put_copy(copy, mention.name, nullptr));
    }
    return true;
  });
  WAYBILL_CO_TRY(has_it);
  if (*has_it) {
    co_await note_use(copy);
    co_return {};
  }
  if (!is_for_a_message && line.pulls >= most_pulls) {
    co_return fail(ErrorCode::unavailable, "too many files are on their way from the hub");
  }
  const Result<> pulled = co_await pull(line, copy, mention.name);
  if (!pulled && pulled.error().catalogued == ErrorCode::disk_full) {
    make_room();
  }
  pin(mention.text(), stay);
  has_grown_ = true;
  timer_.start_within(std::max(rest_, least_rest));
  co_return pulled;
}

Task<> FileCopies::pull(FileLine& line, const Held& copy, const files::Name& alias) {
  const files::File& file = copy.file;
  const Mention own{copy.bucket, {file.id}};
  const std::string name =
      files::Sha256::of(fmt::format("{} {} {}", copy.system, own.text(), file.tag));
  auto draft = co_await depot_.on_disk(
      [&](Folder& folder) { return arrivals_.open(folder, name, file.size); });
  WAYBILL_CO_TRY(draft);
  json::object source = own.to_json();
  source["tag"] = file.tag;
  const Result<> pulled = co_await arrivals_.pull(line, *draft, file.size, source);
  Held whole = copy;
  whole.used = depot_.clock().now();
  co_return co_await in_ledger([&](FileLedger& ledger) {
    Result<> kept = pulled ? ledger.put_copy(whole, alias, &*draft) : pulled;
    if (!kept && kept.error().catalogued != ErrorCode::hub_unreachable) {
      arrivals_.remove(name);
    }
    return kept;
  });
}

void FileCopies::pin(const std::string& mention, Duration span) {
  Duration& until = pins_[mention];
  until = std::max(until, depot_.clock().uptime() + span);
  timer_.start_within(most_rest);
}

void FileCopies::note_message(Bytes addresses) {
  for (const Mention& mention : Mention::all_in(addresses)) {
    if (const auto pinned = pins_.find(mention.text()); pinned != pins_.end()) {
      pinned->second = depot_.clock().uptime() + grace;
    }
  }
}

Task<bool> FileCopies::is_named(const Held& copy) {
  files::Locks::Hold hold(depot_.locks(), census_lock);
  co_await hold.take();
  std::optional<files::Census> census;
  co_return co_await is_named(copy, census, false);
}

Task<bool> FileCopies::is_named(const Held& copy, std::optional<files::Census>& census,
                                bool or_pinned) {
  if (!census) {
    census.emplace(depot_);
    WAYBILL_CO_TRY(co_await census->take());
  }
  const auto mentions =
      co_await in_ledger([&](FileLedger& ledger) { return ledger.mentions_of(copy); });
  WAYBILL_CO_TRY(mentions);
  co_return std::ranges::any_of(*mentions, [&](const std::string& mention) {
    return census->may_have(mention) || (or_pinned && pins_.contains(mention));
  });
}

void FileCopies::make_room() {
  is_cramped_ = has_grown_ = true;
  timer_.start_within(std::max(rest_, least_rest));
}

void FileCopies::review() {
  if (std::exchange(is_sweeping_, true)) {
    return;
  }
  const Duration began = depot_.clock().uptime();
  boost::unordered::erase_if(pins_, [&](const auto& pin) { return pin.second <= began; });
  has_grown_ = false;
  depot_.tasks().start(sweep(), [this, began](const Result<>& swept) {
    is_sweeping_ = false;
    if (!swept && !depot_.is_stopping()) {
      log_warning("old copies of files are not removed for now: {}", swept.error().text);
    }
    const Duration taken = depot_.clock().uptime() - began;
    const bool is_unfinished = !swept || has_spared_;
    rest_ = is_unfinished ? std::max(std::clamp(rest_ * 3 / 2, least_rest, most_rest),
                                     taken * rest_for_each_sweep)
                          : 0ms;
    const Duration usual = std::clamp<Duration>(bounds_.keep / 20, least_rest, 1h);
    timer_.start(is_unfinished || has_grown_ ? std::max(rest_, least_rest) : usual);
  });
}

Task<> FileCopies::sweep() {
  has_spared_ = false;
  const uint64_t most = std::exchange(is_cramped_, false) ? 0 : bounds_.max_size;
  const Time until = depot_.clock().now() - bounds_.keep;
  files::Locks::Hold hold(depot_.locks(), census_lock);
  co_await hold.take();
  std::optional<files::Census> census;
  auto size = co_await in_ledger([](FileLedger& ledger) { return ledger.size_of_copies(); });
  WAYBILL_CO_TRY(size);
  for (Held last;;) {
    const auto copies = co_await in_ledger(
        [&](FileLedger& ledger) { return ledger.copies_after(last, copies_at_once); });
    WAYBILL_CO_TRY(copies);
    if (copies->empty()) {
      co_return {};
    }
    for (const Held& copy : *copies) {
      if (*size <= most && copy.used > until) {
        co_return {};
      }
      const auto must_stay = co_await is_named(copy, census, true);
      WAYBILL_CO_TRY(must_stay);
      has_spared_ |= *must_stay;
      if (!*must_stay) {
        WAYBILL_CO_TRY(
            co_await in_ledger([&](FileLedger& ledger) { return ledger.remove_copy(copy); }));
        *size -= std::min(*size, copy.file.size);
      }
    }
    last = copies->back();
  }
}

}  // namespace waybill::adapter
