// The catalog that a follower's engine opens.
#include "cluster/member.hpp"

namespace waybill::cluster {
namespace {

class Combined final : public storage::Catalog {
 public:
  Combined(Catalog& own, Catalog& main) : own_(own), main_(main) {}

  Result<> for_each(Bytes kind, const Visitor& visit) override {
    return source_of(kind).for_each(kind, visit);
  }
  Result<> for_last(Bytes kind, Bytes bound, size_t limit, const Visitor& visit) override {
    return source_of(kind).for_last(kind, bound, limit, visit);
  }
  // A follower never writes a shared kind.
  Result<> commit(std::span<const Change> changes) override { return own_.commit(changes); }
  Result<> verify() override { return own_.verify(); }

 private:
  Catalog& source_of(Bytes kind) const { return engine::is_shared_kind(kind) ? main_ : own_; }

  Catalog& own_;
  Catalog& main_;
};

}  // namespace

std::unique_ptr<storage::Catalog> combine_catalogs(storage::Catalog& own, storage::Catalog& main) {
  return std::make_unique<Combined>(own, main);
}

}  // namespace waybill::cluster
