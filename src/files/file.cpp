#include "files/file.hpp"

#include <boost/json/value.hpp>
#include <boost/url/pct_string_view.hpp>

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "net/url.hpp"

namespace waybill::files {
namespace {

constexpr size_t shortest_id = 16;
constexpr size_t longest_id = 64;

}  // namespace

Result<> check_key(Bytes key) {
  if (key.empty() || key.size() > longest_key || !is_utf8(key) || escape_controls(key) != key) {
    return fail(ErrorCode::malformed_request,
                "a key must be 1 to {} bytes of UTF-8, with no control character", longest_key);
  }
  return {};
}

Result<> check_id(Bytes id) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  if (id.size() < shortest_id || id.size() > longest_id || !std::ranges::all_of(id, is_allowed)) {
    return fail(ErrorCode::malformed_request,
                "an id must be {} to {} Latin letters, digits, '-' and '_'", shortest_id,
                longest_id);
  }
  return {};
}

std::unexpected<Error> no_such_file(const Name& name) {
  if (name.id.empty()) {
    return fail(ErrorCode::not_found, "the bucket has no file '{}'", name.key);
  }
  return fail(ErrorCode::not_found, "no file has this link; it may have expired or been deleted");
}

std::unexpected<Error> key_is_taken(Bytes key) {
  return fail(ErrorCode::malformed_request, "the bucket has a file '{}' already", key);
}

std::string content_type_from(std::optional<Bytes> header) {
  const Bytes type = header.value_or("");
  const bool is_fit = !type.empty() && type.size() <= UINT8_MAX &&
                      std::ranges::all_of(type, [](char one) { return one >= ' ' && one <= '~'; });
  return std::string(is_fit ? type : "application/octet-stream");
}

std::string link_to(Bytes origin, Bytes bucket, Bytes id) {
  return fmt::format("{}/bus/{}/{}/{}", origin, links_path, net::percent_encoded(bucket), id);
}

boost::json::object describe(const File& file, Bytes bucket, Bytes origin) {
  const auto or_null = [](const std::string& text) {
    return text.empty() ? boost::json::value() : boost::json::value(text);
  };
  return {{"link", link_to(origin, bucket, file.id)},
          {"bucket", bucket},
          {"key", file.key},
          {"size", file.size},
          {"content_type", or_null(file.type)},
          {"etag", file.tag},
          {"version", file.version},
          {"stored_at", milliseconds_of(file.stored)},
          {"writer", or_null(file.writer)}};
}

std::string mention_of(Bytes path, Bytes bucket, Bytes id_or_key) {
  return fmt::format("{}/{}/{}", path, bucket, id_or_key);
}

// A proxy may have put a path of its own in front, so every "/bus/" may be the start.
void for_each_mention(Bytes addresses, const std::function<void(Bytes)>& visit) {
  constexpr Bytes mark = "/bus/";
  for (size_t at = addresses.find(mark); at != Bytes::npos; at = addresses.find(mark, at + 1)) {
    const Bytes rest = addresses.substr(at + mark.size(), 4 * longest_key);
    visit(percent_decoded(rest.substr(0, rest.find_first_of(", \t\r\n?#\"")), false));
  }
}

std::string percent_decoded(Bytes text, bool plus_is_space) {
  const auto checked = boost::urls::make_pct_string_view(text);
  return checked ? checked->decode(boost::urls::encoding_opts(plus_is_space)) : std::string(text);
}

}  // namespace waybill::files
