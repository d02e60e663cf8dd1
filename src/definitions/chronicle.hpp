// Numbered JSON entries in the catalog, of which the newest so many are kept. An entry is on disk
// along with the change that it tells of. The engine's thread only.
#pragma once

#include "definitions/json.hpp"
#include "engine/context.hpp"

namespace waybill::definitions {

class Chronicle {
 public:
  using Reply = std::function<void(Result<json::array>)>;

  Chronicle(const storage::Environment& environment, engine::Context& context, std::string kind,
            uint64_t kept)
      : environment_(environment), context_(context), kind_(std::move(kind)), kept_(kept) {}

  // At start-up: it blocks.
  Result<> restore();

  // Zero before the first.
  uint64_t newest() const { return newest_; }
  bool has(uint64_t number) const {
    return number > 0 && number <= newest_ && newest_ - number < kept_;
  }
  void append(const json::value& entry);

  // Those below `bound`, newest first. One that is not on disk yet may be missing.
  void read(uint64_t bound, size_t limit, Reply reply) const;

 private:
  const storage::Environment environment_;
  engine::Context& context_;
  const std::string kind_;
  const uint64_t kept_;
  uint64_t newest_ = 0;
};

}  // namespace waybill::definitions
