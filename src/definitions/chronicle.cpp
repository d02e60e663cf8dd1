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

// The catalog takes one caller at a time, so its writer reads too. Confirms wait for that worker,
// so another does the parsing.
void Chronicle::read(uint64_t bound, size_t limit, Reply reply) const {
  using Texts = Result<std::vector<std::string>>;
  environment_.workers.run(
      Worker::commit,
      [&catalog = environment_.catalog, kind = kind_, bound, limit]() -> Texts {
        std::vector<std::string> texts;
        WAYBILL_TRY(catalog.for_last(kind, key_for(bound), limit, [&](Bytes /*key*/, Bytes body) {
          texts.emplace_back(body);
          return Result<>();
        }));
        return texts;
      },
      [&workers = environment_.workers, reply = std::move(reply)](Texts texts) {
        workers.run(
            Worker::compute,
            [texts = std::move(texts)]() mutable -> Result<json::array> {
              WAYBILL_TRY(texts);
              json::array entries;
              for (const std::string& text : *texts) {
                entries.push_back(parse_own_json(text));
              }
              return entries;
            },
            reply);
      });
}

}  // namespace waybill::definitions
