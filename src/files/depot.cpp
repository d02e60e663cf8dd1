#include "files/depot.hpp"

#include "base/log.hpp"
#include "files/store.hpp"

namespace waybill::files {
namespace {

constexpr size_t changes_at_once = 64;

// Files are refused well before publishers are held.
uint64_t reserve_for(const storage::Limits& limits) {
  return limits.disk_reserve + 2 * limits.segment_size;
}

storage::Catalog* cluster_catalog(const engine::Context& context) {
  return context.settings.membership ? &context.store.environment().catalog : nullptr;
}

bool is_authority(Bytes text) {
  return !text.empty() && text.size() <= UINT8_MAX &&
         std::ranges::all_of(text, [](unsigned char letter) {
           return std::isalnum(letter) != 0 || Bytes("-_.:[]").contains(static_cast<char>(letter));
         });
}

}  // namespace

Depot::Depot(bus::Bus& bus, const std::filesystem::path& data_folder, Settings settings)
    : bus_(bus),
      settings_(std::move(settings)),
      path_(data_folder / folder_name),
      reserve_(reserve_for(bus.engine().context().store.limits())),
      catalog_(cluster_catalog(bus.engine().context())),
      locks_(clock()),
      announce_timer_(clock(), [this] { announce_changes(); }) {}

Depot::~Depot() = default;

void Depot::start(std::string own_origin) {
  own_origin_ = std::move(own_origin);
  std::error_code unknown;
  if (catalog_ != nullptr ? !stores().empty() : std::filesystem::exists(path_, unknown)) {
    announce_changes();
  }
}

// Only when it is first needed, so a broker without buckets pays nothing.
Result<> Depot::open_folder() {
  if (!folder_) {
    auto opened = catalog_ != nullptr ? Folder::open_in_cluster(path_, reserve_, *catalog_)
                                      : Folder::open(path_, reserve_);
    WAYBILL_TRY(opened);
    folder_ = std::move(*opened);
  }
  return {};
}

Result<Folder*> Depot::folder_in_use() {
  if (std::error_code unknown; std::filesystem::exists(path_, unknown) || unknown) {
    WAYBILL_TRY(open_folder());
  }
  return folder_.get();
}

const Depot::Stores& Depot::stores() {
  const uint64_t version = bus_.engine().shelf().version();
  if (std::exchange(stores_version_, version) == version) {
    return stores_;
  }
  Stores old = std::exchange(stores_, {});
  for (const definitions::Bucket& bucket : definitions::all_buckets(bus_.engine())) {
    if (const auto same = old.find(bucket.name);
        same != old.end() && same->second->bucket() == bucket) {
      stores_.insert(old.extract(same));
    } else {
      stores_[bucket.name] =
          bucket.s3 ? make_s3_store(*this, bucket) : make_local_store(*this, bucket);
    }
    // It may have been removed and added again since the last look.
    stores_[bucket.name]->start();
  }
  for (const auto& [name, store] : old) {
    store->retire();
  }
  return stores_;
}

Result<std::shared_ptr<Store>> Depot::store_of(Bytes bucket) {
  const auto found = stores().find(bucket);
  if (found == stores_.end()) {
    return fail(ErrorCode::not_found, "there is no bucket '{}'", bucket.substr(0, UINT8_MAX));
  }
  return found->second;
}

std::string Depot::origin_for(const net::HttpRequest& request) const {
  if (!settings_.public_address.empty()) {
    return settings_.public_address;
  }
  const Bytes host = request.header("Host").value_or("");
  return is_authority(host) ? fmt::format("{}://{}", request.secure ? "https" : "http", host)
                            : own_origin_;
}

Task<> Depot::wait_for_sync() {
  Signal synced(clock());
  bus_.desk().when_synced([&synced] { synced.raise(); });
  co_await synced.wait();
  co_return {};
}

void Depot::announce_changes() {
  has_news_ = true;
  if (std::exchange(is_announcing_, true)) {
    return;
  }
  tasks_.start(announce(), [this](const Result<>& result) {
    is_announcing_ = false;
    if (!result) {
      log_error("changes of files are not announced for now: {}", result.error().text);
      announce_timer_.start(10s);
    }
  });
}

// A crash before a change is forgotten sends it again, with the same id.
Task<> Depot::announce() {
  while (std::exchange(has_news_, false)) {
    const auto changes = co_await on_disk(
        [&](Folder& folder) { return folder.index().changes_after(announced_, changes_at_once); });
    WAYBILL_CO_TRY(changes);
    if (changes->empty() || is_stopping()) {
      continue;
    }
    if (bus_.engine().context().store.is_full()) {
      announce_timer_.start(1s);
      break;
    }
    for (const Change& change : *changes) {
      announce(change);
    }
    announced_ = changes->back().number;
    has_news_ |= changes->size() == changes_at_once;
    co_await wait_for_sync();
    WAYBILL_CO_TRY(co_await on_disk(
        [&](Folder& folder) { return folder.index().forget_changes_up_to(announced_); }));
  }
  co_return {};
}

void Depot::announce(const Change& change) {
  const auto store = store_of(change.bucket);
  if (!store) {
    return;
  }
  const File& file = change.file;
  const Bytes known = file.origin.empty() ? own_origin_ : file.origin;
  const Bytes origin = settings_.public_address.empty() ? known : settings_.public_address;
  const std::string body = serialize_json(describe(file, change.bucket, origin));
  bus::Notice notice{"file-changed", "update", {}, "application/json", body};
  notice.headers.text(envelope::message_id, fmt::format("{}.{}", file.id, change.number))
      .text(envelope::file, link_to(origin, change.bucket, file.id))
      .text(envelope::object_id, file.id)
      .text(envelope::version, std::to_string(file.version));
  bus_.notify(bus_.directory().find_systems((*store)->bucket().notify), notice);
}

}  // namespace waybill::files
