// A bucket whose files are in the data folder. Each change is one job of one worker, so it needs no
// lock.
#include "files/store.hpp"

namespace waybill::files {
namespace {

class LocalStore final : public Store {
 public:
  using Store::Store;

  Task<> send(const Name& name, net::HttpCall& http) override {
    File file;
    // Once it is open, a replacement does not disturb it.
    auto content = co_await depot().on_disk([&](Folder& folder) -> Result<storage::Descriptor> {
      auto found = folder.index().get(space(), name);
      WAYBILL_TRY(found);
      file = std::move(*found);
      return folder.open_content(file);
    });
    WAYBILL_CO_TRY(content);
    const Portion portion = portion_for(http.request(), file);
    co_return co_await send_portion(depot(), http, portion, *content);
  }

  Task<File> rename(const Name& name, const std::string& key) override {
    co_return co_await depot().on_disk([&](Folder& folder) -> Result<File> {
      const auto file = folder.index().get(space(), name);
      if (!file || file->key == key) {
        return file;
      }
      const auto other = folder.index().find(space(), {.key = key});
      WAYBILL_TRY(other);
      return *other ? key_is_taken(key) : folder.index().rename(space(), *file, key, file->tag);
    });
  }

 private:
  Task<File> write(File file, Inflow& body) override {
    const std::function<void(Bytes)> unseen = [](Bytes /*piece*/) {};
    auto draft = co_await body.take(UINT64_MAX, true, unseen);
    WAYBILL_CO_TRY(draft);
    file.stored = depot().clock().now();
    co_return co_await depot().on_disk(
        [&](Folder& folder) { return folder.keep(std::move(*draft), terms_of_put(true), file); });
  }

  Task<> erase(const Name& name, Time if_stored_by) override {
    co_return co_await depot().on_disk([&](Folder& folder) -> Result<> {
      const auto file = folder.index().get(space(), name);
      WAYBILL_TRY(file);
      return file->stored <= if_stored_by ? folder.remove(space(), *file) : Result<>();
    });
  }
};

}  // namespace

std::shared_ptr<Store> make_local_store(Depot& depot, const definitions::Bucket& bucket) {
  return std::make_shared<LocalStore>(depot, bucket);
}

}  // namespace waybill::files
