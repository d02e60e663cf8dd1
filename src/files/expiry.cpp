#include "files/expiry.hpp"

#include "base/log.hpp"
#include "files/census.hpp"

namespace waybill::files {
namespace {

constexpr size_t files_at_once = 256;
constexpr int most_doublings = 3;
// Reading the queues takes at most this share of the time.
constexpr int rest_for_each_read = 20;

struct Due {
  File file;
  std::vector<std::string> mentions;
};

Result<std::vector<Due>> list_due(Index& index, const Store& store, Time until, const File& after) {
  auto files = index.list_old(store.space(), until, after, files_at_once);
  WAYBILL_TRY(files);
  std::vector<Due> all;
  for (File& file : *files) {
    auto ids = index.aliases_of(store.space(), file);
    WAYBILL_TRY(ids);
    ids->push_back(file.id);
    std::vector mentions{mention_of(files_path, store.bucket().name, file.key)};
    for (const std::string& id : *ids) {
      mentions.push_back(mention_of(links_path, store.bucket().name, id));
    }
    all.push_back({std::move(file), std::move(mentions)});
  }
  return all;
}

}  // namespace

void Expiry::review() {
  const Duration now = depot_.clock().uptime();
  std::vector<std::shared_ptr<Store>> due;
  for (const auto& [name, store] : depot_.stores()) {
    if (const auto& keep = store->bucket().keep) {
      Plan& plan = plans_[store->space()];
      if (plan.keep != *keep) {
        plan = {*keep};
      }
      if (plan.next <= now) {
        due.push_back(store);
      }
    }
  }
  if (!due.empty() && now >= rest_until_ && !std::exchange(is_going_round_, true)) {
    depot_.tasks().start(go_round(std::move(due)),
                         [this](const Result<>& /*result*/) { is_going_round_ = false; });
  }
}

Task<uint64_t> Expiry::catch_up() {
  while (std::exchange(is_going_round_, true)) {
    co_await pause(depot_.clock(), 50ms);
  }
  std::vector<std::shared_ptr<Store>> mortal;
  for (const auto& [name, store] : depot_.stores()) {
    if (store->bucket().keep) {
      mortal.push_back(store);
    }
  }
  const Result<> done = co_await go_round(std::move(mortal));
  is_going_round_ = false;
  WAYBILL_CO_TRY(done);
  co_return std::exchange(removed_, 0);
}

// It goes on after a failure, and gives the last.
Task<> Expiry::go_round(std::vector<std::shared_ptr<Store>> stores) {
  Result<> outcome;
  std::optional<Census> census;
  for (const std::shared_ptr<Store>& store : stores) {
    const auto is_fruitless = co_await sweep(*store, census);
    if (!is_fruitless) {
      census.reset();  // it may be incomplete
      outcome = fail(is_fruitless.error().code, "files of bucket '{}' do not expire for now: {}",
                     store->bucket().name, is_fruitless.error().text);
      log_warning("{}", outcome.error().text);
    }
    Plan& plan = plans_[store->space()];
    plan.fruitless = is_fruitless.value_or(true) ? std::min(plan.fruitless + 1, most_doublings) : 0;
    const Duration interval = std::max<Duration>(plan.keep / 20, 1s) * (1 << plan.fruitless);
    plan.next = depot_.clock().uptime() + std::min<Duration>(interval, 1h);
  }
  co_return outcome;
}

// Returns whether files were due, and all had to stay.
Task<bool> Expiry::sweep(Store& store, std::optional<Census>& census) {
  const Time until = depot_.clock().now() - *store.bucket().keep;
  bool has_spared = false;
  bool has_removed = false;
  for (File last;;) {
    const auto due = co_await depot_.on_disk(
        [&](Folder& folder) { return list_due(folder.index(), store, until, last); });
    WAYBILL_CO_TRY(due);
    if (due->empty()) {
      co_return has_spared && !has_removed;
    }
    if (!census) {
      const Duration start = depot_.clock().uptime();
      census.emplace(depot_);
      WAYBILL_CO_TRY(co_await census->take());
      rest_until_ = start + (depot_.clock().uptime() - start) * rest_for_each_read;
    }
    for (const Due& one : *due) {
      depot_.stores();  // which retires one whose lifetime has changed
      if (store.is_retired()) {
        co_return false;
      }
      if (std::ranges::any_of(one.mentions, [&](Bytes each) { return census->may_have(each); })) {
        has_spared = true;
        continue;
      }
      const Name name{one.file.id};
      const Result<> removed = co_await store.remove(name, until);
      if (!removed && removed.error().catalogued != ErrorCode::not_found) {
        co_return std::unexpected(removed.error());
      }
      has_removed = true;
      removed_ += removed ? 1 : 0;
    }
    last = due->back().file;
  }
}

}  // namespace waybill::files
