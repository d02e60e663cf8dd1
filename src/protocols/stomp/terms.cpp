#include "protocols/stomp/terms.hpp"

#include <algorithm>
#include <ranges>

#include "base/random.hpp"
#include "base/text.hpp"

namespace waybill::stomp {
namespace {

constexpr Duration shortest_beat = 100ms;

std::optional<Version> highest_in(Bytes accepted) {
  std::optional<Version> highest;
  for (const auto item : std::views::split(accepted, ',')) {
    const auto* name = std::ranges::find(version_names, trimmed(Bytes(item)));
    if (name != version_names.end()) {
      const auto version = static_cast<Version>(name - version_names.begin());
      highest = std::max(highest.value_or(version), version);
    }
  }
  return highest;
}

std::optional<Duration> beat_in(Bytes text) {
  return parse_number<uint32_t>(trimmed(text)).transform([](uint32_t milliseconds) {
    return milliseconds == 0 ? 0ms : std::max(Duration(milliseconds), shortest_beat);
  });
}

}  // namespace

Result<Terms> Terms::agree(Frame& connect) {
  const auto version = highest_in(connect.find("accept-version").value_or("1.0"));
  if (!version) {
    return fail(Errc::not_implemented, "Supported versions are 1.0,1.1,1.2");
  }
  Terms terms{.version = *version, .session = random_token()};
  if (version == Version::v1_0) {
    connect.trim_values();
  } else if (const auto beats = connect.find("heart-beat")) {
    const size_t comma = beats->find(',');
    const auto offered = beat_in(beats->substr(0, comma));
    const auto wanted = comma == Bytes::npos ? std::nullopt : beat_in(beats->substr(comma + 1));
    if (!offered || !wanted) {
      return invalid_header("heart-beat", *beats, "two numbers of milliseconds, as in 5000,5000");
    }
    terms.client_beat = *offered;
    terms.broker_beat = *wanted;
  }
  terms.client_id = connect.find("client-id").value_or("");
  if (terms.client_id.size() > UINT8_MAX) {
    return invalid_header("client-id", terms.client_id, "at most 255 bytes long");
  }
  return terms;
}

}  // namespace waybill::stomp
