// A catalog that also tells others of each commit, so that it can be copied a slice at a time.
// Calls block, and come from one thread at a time.
#pragma once

#include "storage/catalog.hpp"

namespace waybill::storage {

class WatchedCatalog final : public Catalog {
 public:
  using Watcher = std::function<void(std::span<const Change>)>;

  explicit WatchedCatalog(CatalogFile& catalog) : catalog_(catalog) {}

  CatalogFile& file() const { return catalog_; }
  // For as long as the watcher lives.
  void watch(std::weak_ptr<const Watcher> watcher) {
    std::erase_if(watchers_, [](const auto& one) { return one.expired(); });
    watchers_.push_back(std::move(watcher));
  }

  Result<> for_each(std::string_view kind, const Visitor& visit) override {
    return catalog_.for_each(kind, visit);
  }
  Result<> for_last(std::string_view kind, Bytes bound, size_t limit,
                    const Visitor& visit) override {
    return catalog_.for_last(kind, bound, limit, visit);
  }
  Result<> verify() override { return catalog_.verify(); }

  Result<> commit(std::span<const Change> changes) override {
    WAYBILL_TRY(catalog_.commit(changes));
    for (const auto& one : watchers_) {
      if (const auto watcher = one.lock()) {
        (*watcher)(changes);
      }
    }
    return {};
  }

 private:
  CatalogFile& catalog_;
  std::vector<std::weak_ptr<const Watcher>> watchers_;
};

}  // namespace waybill::storage
