#include "trace/settings.hpp"

#include <algorithm>
#include <map>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "base/text.hpp"
#include "trace/hocon.hpp"

namespace waybill::trace {
namespace {

using Names = std::vector<std::string>;

// Every line of the log pays for each header that is named.
constexpr size_t most_headers = 64;

constexpr Bytes stamp_mode_key = "TIMESTAMP_HEADERS_MODE";
constexpr Bytes stamp_header_key = "FROM_SERVER_TIMESTAMP_HEADER_NAME";
constexpr std::array<Bytes, 3> stamp_modes{"OFF", "ON_FOR_ALL", "ON_IF_EXIST"};
constexpr std::array<Bytes, 2> latency_modes{"OFF", "ON"};

// The one list of the keys. A visitor has a call for each kind of value.
template <typename SomeSettings, typename Visitor>
void visit_keys(SomeSettings& settings, Visitor& visitor) {
  visitor.headers("MESSAGE_ID_HEADER_NAMES", settings.id_headers);
  visitor.headers("HEADER_NAMES_FOR_LOG", settings.logged_headers);
  visitor.patterns("WHITE_LIST_ADDRESSES", settings.white_list);
  visitor.patterns("BLACK_LIST_ADDRESSES", settings.black_list);
  visitor.header("DURABLE_HEADER_NAME", settings.durable_header);
  visitor.mode(stamp_mode_key, settings.stamp_mode, stamp_modes);
  visitor.header(stamp_header_key, settings.stamp_header);
  visitor.mode("BROKER_LATENCY_METRIC_MODE", settings.measures_latency, latency_modes);
  visitor.patterns("BROKER_LATENCY_METRIC_COORDINATES", settings.latency_addresses);
}

struct Describer {
  void headers(Bytes key, const Names& names) { described.emplace_back(key, names); }
  void patterns(Bytes key, const Names& names) { described.emplace_back(key, names); }
  void header(Bytes key, const std::string& name) { described.emplace_back(key, name); }
  template <typename Mode>
  void mode(Bytes key, Mode chosen, std::span<const Bytes> modes) {
    described.emplace_back(key, std::string(modes[static_cast<size_t>(chosen)]));
  }

  std::vector<std::pair<Bytes, Settings::Value>> described;
};

// Keeps the first mistake that it meets. An empty value leaves the default.
class Filler {
 public:
  explicit Filler(const std::map<Bytes, HoconField>& fields) : fields_(fields) {}

  void patterns(Bytes key, Names& names) { names = items_of(key); }

  void headers(Bytes key, Names& names) {
    names = items_of(key);
    if (names.size() > most_headers) {
      refuse(key, fmt::format("may name at most {} headers", most_headers));
    }
    if (std::ranges::any_of(names, [](Bytes name) { return name.size() > UINT8_MAX; })) {
      refuse(key, "has a name of more than 255 bytes, which no header can have");
    }
  }

  void header(Bytes key, std::string& name) {
    Names names;
    headers(key, names);
    if (names.size() > 1) {
      refuse(key, "must name one header, not a list");
    } else if (!names.empty()) {
      name = names.front();
    }
  }

  template <typename Mode>
  void mode(Bytes key, Mode& chosen, std::span<const Bytes> modes) {
    const std::string given = fmt::to_string(fmt::join(items_of(key), ", "));
    const auto found = std::ranges::find(modes, boost::to_upper_copy(given));
    if (found != modes.end()) {
      chosen = static_cast<Mode>(found - modes.begin());
    } else if (!given.empty()) {
      refuse(key, fmt::format("is '{}', and must be one of {}", given, fmt::join(modes, ", ")));
    }
  }

  void refuse(Bytes key, Bytes fault) {
    if (result) {
      result = fail(Errc::malformed, "{}: {} {}", fields_.at(key).line, key, fault);
    }
  }

  Result<> result;

 private:
  Names items_of(Bytes key) const {
    Names items;
    const auto field = fields_.find(key);
    if (field == fields_.end()) {
      return items;
    }
    for (const std::string& value : field->second.values) {
      Names parts;
      boost::split(parts, value, [](char letter) { return letter == ','; });
      for (std::string& part : parts) {
        boost::trim(part);
        if (!part.empty()) {
          items.push_back(std::move(part));
        }
      }
    }
    return items;
  }

  const std::map<Bytes, HoconField>& fields_;
};

// As in HOCON, the last of a repeated key counts.
std::map<Bytes, HoconField> by_known_key(std::vector<HoconField> fields, Names& warnings) {
  std::vector<Bytes> keys;
  for (const auto& [key, value] : Settings().describe()) {
    keys.push_back(key);
  }
  std::map<Bytes, HoconField> known;
  for (HoconField& field : fields) {
    const std::string spelled = boost::to_upper_copy(field.key);
    const Bytes key = nearest(spelled, keys);
    if (key != spelled) {
      warnings.push_back(
          fmt::format("{}: unknown key '{}' is ignored; the nearest valid one is '{}'", field.line,
                      field.key, key));
      continue;
    }
    if (known.contains(key)) {
      warnings.push_back(
          fmt::format("{}: {} replaces the one on line {}", field.line, key, known.at(key).line));
    }
    known[key] = std::move(field);
  }
  return known;
}

}  // namespace

Result<Settings> Settings::parse(Bytes bytes, std::vector<std::string>& warnings) {
  auto fields = read_hocon(bytes, "messagePlugin");
  WAYBILL_TRY(fields);
  if (bytes.empty()) {
    warnings.emplace_back("1: the file is empty, so the defaults apply");
  }
  const auto known = by_known_key(std::move(*fields), warnings);
  Settings settings;
  Filler filler(known);
  visit_keys(settings, filler);
  if (settings.stamp_mode != StampMode::off && settings.stamp_header.empty()) {
    filler.refuse(stamp_mode_key, fmt::format("is on, so {} must name a header", stamp_header_key));
  }
  WAYBILL_TRY(filler.result);
  return settings;
}

std::vector<std::pair<Bytes, Settings::Value>> Settings::describe() const {
  Describer describer;
  visit_keys(*this, describer);
  return std::move(describer.described);
}

}  // namespace waybill::trace
