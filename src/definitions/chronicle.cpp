#include "definitions/chronicle.hpp"

namespace waybill::definitions {
namespace {

std::string key_for(uint64_t number) {
  std::string key(sizeof number, '\0');
  put_big(key.data(), number);
  return key;
}

}  // namespace

Result<> Chronicle::restore() {
  return environment_.catalog.for_last(kind_, key_for(UINT64_MAX), 1,
                                       [&](Bytes key, Bytes /*body*/) {
                                         newest_ = ByteReader(key).big<uint64_t>();
                                         return Result<>();
                                       });
}

void Chronicle::append(const json::value& entry) {
  context_.define({kind_, key_for(++newest_), serialize_json(entry)});
  if (newest_ > kept_) {
    context_.define({kind_, key_for(newest_ - kept_), std::nullopt});
  }
}

// On the worker that writes the catalog, which takes one caller at a time.
void Chronicle::read(uint64_t bound, size_t limit, Reply reply) const {
  environment_.workers.run(
      Worker::commit,
      [&catalog = environment_.catalog, kind = kind_, bound, limit]() -> Result<json::array> {
        json::array entries;
        WAYBILL_TRY(catalog.for_last(kind, key_for(bound), limit, [&](Bytes /*key*/, Bytes body) {
          entries.push_back(parse_own_json(body));
          return Result<>();
        }));
        return entries;
      },
      std::move(reply));
}

}  // namespace waybill::definitions
