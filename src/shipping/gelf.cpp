#include "shipping/gelf.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/quantities.hpp"

namespace waybill::shipping {
namespace {

namespace json = boost::json;

int syslog_level(const json::value& name) {
  constexpr auto levels =
      std::to_array<std::pair<Bytes, int>>({{"error", 3}, {"warning", 4}, {"debug", 7}});
  const auto* found =
      std::ranges::find(levels, Bytes(name.as_string()), &std::pair<Bytes, int>::first);
  return found != levels.end() ? found->second : 6;
}

// A field is a text or a number.
std::string joined(const json::array& texts) {
  std::string all;
  for (const json::value& text : texts) {
    all.append(&text == texts.data() ? "" : ", ").append(text.as_string());
  }
  return all;
}

}  // namespace

Result<std::string> to_gelf(Source source, Bytes line) {
  std::array<unsigned char, 8 * kib> room;  // NOLINT(*-member-init): only scratch space
  json::monotonic_resource memory(room.data(), room.size());
  boost::system::error_code error;
  const json::value parsed = json::parse(line, error, &memory);
  if (error) {
    return fail(Errc::malformed, "a line is not JSON");
  }
  const json::object& fields = parsed.as_object();
  const bool is_log = source == Source::log;
  json::object message({{"version", "1.1"},
                        {"host", fields.at("brokerHost")},
                        {"short_message", fields.at(is_log ? "message" : "text")},
                        {"level", is_log ? syslog_level(fields.at("level")) : 6},
                        {"_waybill", name_of(source)}},
                       &memory);
  int64_t ms = 0;
  if (is_log) {
    const auto time = parse_time(fields.at("@timestamp").as_string());
    WAYBILL_TRY(time);
    ms = milliseconds_of(*time);
  } else {
    ms = fields.at("timestamp").to_number<int64_t>();
    for (const auto& field : fields) {
      const std::string name = std::string("_").append(field.key());
      if (const json::array* list = field.value().if_array()) {
        message[name] = joined(*list);
      } else if (field.key() != "timestamp") {
        message[name] = field.value();
      }
    }
  }
  // A double would be written with an exponent.
  std::string text = json::serialize(message);
  text.pop_back();
  return text.append(fmt::format(R"(,"timestamp":{}.{:03}}})", ms / 1000, ms % 1000));
}

std::vector<std::string> to_datagrams(Bytes message, uint64_t id) {
  if (message.size() <= gelf_datagram_size) {
    return {std::string(message)};
  }
  constexpr size_t piece = gelf_datagram_size - gelf_chunk_head_size;
  const auto id_bytes = std::bit_cast<std::array<char, sizeof id>>(id);
  std::vector<std::string> chunks((message.size() + piece - 1) / piece, "\x1e\x0f");
  for (size_t number = 0; number < chunks.size(); ++number) {
    std::string& chunk = chunks[number];
    chunk.append(id_bytes.data(), id_bytes.size());
    chunk.append({static_cast<char>(number), static_cast<char>(chunks.size())});
    chunk.append(message.substr(number * piece, piece));
  }
  return chunks;
}

}  // namespace waybill::shipping
