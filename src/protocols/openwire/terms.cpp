#include "protocols/openwire/terms.hpp"

#include <algorithm>

#include "base/version.hpp"
#include "protocols/openwire/encoder.hpp"
#include "protocols/openwire/primitives.hpp"

namespace waybill::openwire {
namespace {

constexpr Bytes magic_word = "ActiveMQ";
constexpr int64_t largest_cache = 1024;
constexpr int64_t unsized_cache = INT16_MAX / 2;  // what Java takes a size of zero for
constexpr Duration longest_silence = 24h;

// Java casts each option to the one type that it expects.
void add_int32(MapWriter& map, Bytes name, uint32_t number) {
  std::array<char, 4> bytes{};
  map.add({name, 'I', {bytes.data(), put_big(bytes.data(), number)}});
}

}  // namespace

Result<Terms> Terms::agree(const Value& offer) {
  Buffer table;
  if (offer[Name::magic].bytes != magic_word || !read_map(offer[Name::properties].bytes, table)) {
    return fail(Errc::bad_frame, "it does not start as OpenWire does");
  }
  const int64_t version = offer[Name::version].number;
  if (version < oldest_version) {
    return fail(Errc::not_implemented, "it speaks OpenWire {}, and Waybill {} to {}", version,
                oldest_version, newest_version);
  }
  const Table options(table.view());
  const auto time = [&](Bytes name) {
    return std::clamp<Duration>(Duration(options.integer(name)), 0s, longest_silence);
  };
  const int64_t asked = options.integer("CacheSize");
  const int64_t cache_size = asked > 0 ? std::min(asked, largest_cache) : unsized_cache;
  return Terms{.format = {static_cast<int>(std::min<int64_t>(version, newest_version)),
                          options.flag("TightEncodingEnabled"),
                          static_cast<uint16_t>(options.flag("CacheEnabled") ? cache_size : 0)},
               .silence = time("MaxInactivityDuration"),
               .first_delay = time("MaxInactivityDurationInitalDelay"),
               .client_properties = TableWriter()
                                        .text("product", options.text("ProviderName"))
                                        .text("version", options.text("ProviderVersion"))
                                        .text("platform", options.text("PlatformDetails"))
                                        .bytes()};
}

Bytes Terms::stranger(Bytes start) {
  constexpr std::array<std::pair<Bytes, Bytes>, 5> known{{{"ARTE", "Artemis's Core protocol"},
                                                          {"AMQP", "AMQP"},
                                                          {"CONN", "STOMP"},
                                                          {"STOM", "STOMP"},
                                                          {"\x16\x03", "TLS"}}};
  const auto* found =
      std::ranges::find_if(known, [&](const auto& each) { return start.starts_with(each.first); });
  return found == known.end() ? "something else" : found->second;
}

void Terms::write_answer(size_t max_frame_size, Buffer& out) const {
  Buffer options;
  MapWriter map(options, Use::property);
  map.add_all(TableWriter()
                  .flag("TightEncodingEnabled", format.is_tight)
                  .flag("CacheEnabled", format.cache_size > 0)
                  .flag("TcpNoDelayEnabled", true)
                  .flag("StackTraceEnabled", false)
                  .flag("SizePrefixDisabled", false)
                  .integer("MaxInactivityDuration", silence.count())
                  .integer("MaxInactivityDurationInitalDelay", first_delay.count())
                  .integer("MaxFrameSize", static_cast<int64_t>(max_frame_size))
                  .text("ProviderName", "Waybill")
                  .text("ProviderVersion", version())
                  .view());
  add_int32(map, "CacheSize", format.cache_size);
  Encoder().encode(Draft<Type::wire_format>()
                       .set(Name::magic, magic_word)
                       .set(Name::version, format.version)
                       .set(Name::properties, options.view()),
                   out);
}

}  // namespace waybill::openwire
