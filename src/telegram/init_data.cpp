#include "telegram/init_data.hpp"

#include <boost/url/parse_query.hpp>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include "base/text.hpp"
#include "telegram/talk.hpp"

namespace waybill::telegram {
namespace {

constexpr Duration clock_allowance = 5min;

using Signature = std::array<unsigned char, 32>;

Signature sign(const auto& key, Bytes text) {
  Signature signature{};
  ensure(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
              reinterpret_cast<const unsigned char*>(text.data()), text.size(), signature.data(),
              nullptr) != nullptr);
  return signature;
}

}  // namespace

std::optional<int64_t> signed_person(Bytes init_data, Bytes token, Time now) {
  const auto parsed = boost::urls::parse_query(init_data);
  if (!parsed || token.empty()) {
    return std::nullopt;
  }
  std::map<std::string, std::string> fields;
  for (const auto& field : *parsed) {
    const boost::urls::encoding_opts form(true);
    const std::string name = field.key.decode(form);
    const std::string value = field.value.decode(form);
    // Either could make other fields of the same signed lines.
    if (name.find_first_of("=\n") != Bytes::npos || value.contains('\n') ||
        !fields.emplace(name, value).second) {
      return std::nullopt;
    }
  }
  const std::string given = fields["hash"];
  fields.erase("hash");
  std::string lines;
  for (const auto& [name, value] : fields) {
    lines += fmt::format("{}{}={}", lines.empty() ? "" : "\n", name, value);
  }
  const Signature right = sign(sign(Bytes("WebAppData"), token), lines);
  const std::string wanted = fmt::format("{:02x}", fmt::join(right, ""));
  if (given.size() != wanted.size() ||
      CRYPTO_memcmp(given.data(), wanted.data(), wanted.size()) != 0) {
    return std::nullopt;
  }
  const Duration age = now - Time(parse_number<uint32_t>(fields["auth_date"]).value_or(0) * 1s);
  if (age > init_data_life || age < -clock_allowance) {
    return std::nullopt;
  }
  return number_of(parse_json(fields["user"]).value_or(nullptr), "id");
}

}  // namespace waybill::telegram
