#include "storage/memory_catalog.hpp"

namespace waybill::storage {

Result<> MemoryCatalog::for_each(std::string_view kind, const Visitor& visit) {
  for (const auto& [key, body] : kinds_[std::string(kind)]) {
    WAYBILL_TRY(visit(key, body));
  }
  return {};
}

Result<> MemoryCatalog::for_last(std::string_view kind, Bytes bound, size_t limit,
                                 const Visitor& visit) {
  const auto& documents = kinds_[std::string(kind)];
  for (auto next = documents.lower_bound(std::string(bound));
       next != documents.begin() && limit > 0; --limit) {
    --next;
    WAYBILL_TRY(visit(next->first, next->second));
  }
  return {};
}

Result<> MemoryCatalog::commit(std::span<const Change> changes) {
  for (const Change& change : changes) {
    if (change.body) {
      kinds_[change.kind][change.key] = *change.body;
    } else {
      kinds_[change.kind].erase(change.key);
    }
  }
  return {};
}

}  // namespace waybill::storage
