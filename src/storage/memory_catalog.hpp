// A catalog that ends with its object. One thread at a time.
#pragma once

#include <map>

#include "storage/catalog.hpp"

namespace waybill::storage {

class MemoryCatalog : public Catalog {
 public:
  Result<> for_each(std::string_view kind, const Visitor& visit) override;
  Result<> for_last(std::string_view kind, Bytes bound, size_t limit,
                    const Visitor& visit) override;
  Result<> commit(std::span<const Change> changes) override;
  Result<> verify() override { return {}; }

 private:
  std::map<std::string, std::map<std::string, std::string>, std::less<>> kinds_;
};

}  // namespace waybill::storage
