#include "trace/settings.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <gtest/gtest.h>

namespace waybill::trace {
namespace {

using Names = std::vector<std::string>;

const std::string usual = R"(messagePlugin: {
  MESSAGE_ID_HEADER_NAMES: "order-id, ticket"  // the first one wins
  BLACK_LIST_ADDRESSES: "audit.#, касса 7"
  TIMESTAMP_HEADERS_MODE: "ON_IF_EXIST"
  FROM_SERVER_TIMESTAMP_HEADER_NAME: "sent-at"
}
)";

const Settings meant{.id_headers = {"order-id", "ticket"},
                     .black_list = {"audit.#", "касса 7"},
                     .stamp_mode = Settings::StampMode::if_present,
                     .stamp_header = "sent-at"};

std::string with(const std::vector<std::pair<Bytes, Bytes>>& changes) {
  std::string text = usual;
  for (const auto& [from, to] : changes) {
    EXPECT_TRUE(text.contains(from)) << from;
    boost::replace_all(text, from, to);
  }
  return text;
}

std::string in_utf16(std::endian order) {
  std::string bytes;
  for (const uint16_t unit : boost::locale::conv::utf_to_utf<char16_t>("\ufeff" + usual)) {
    const uint16_t ordered = order == std::endian::native ? unit : std::byteswap(unit);
    bytes.append(reinterpret_cast<const char*>(&ordered), sizeof ordered);
  }
  return bytes;
}

std::string error_of(Bytes text) {
  Names warnings;
  const auto settings = Settings::parse(text, warnings);
  return settings ? "no error" : settings.error().text;
}

TEST(TraceSettings, ReadTheSameHoweverTheyAreSaved) {
  for (const std::string& text : {
           usual,
           "\ufeff" + usual,
           "{" + usual + "}",
           in_utf16(std::endian::little),
           in_utf16(std::endian::big),
           with({{"\n", "\r\n"}}),
           with({{"\n", "\r"}}),
           with({{"  ", "\t"}}),
           with({{" ", "\u00a0"}}),
           with({{"}\n", "}"}}),
           with({{"the first one wins", "\xef\xe5\xf0\xe2\xfb\xe9"}}),  // windows-1251
           with({{"//", "#"}}),
           with({{":", " ="}}),
           with({{"\"", ""}}),
           with({{"\"\n", "\",\n"}}),
           with({{"  // the first one wins", ""}, {"\"\n", "\","}}),
           with({{"  // the first one wins", ""}, {"\"\n", ","}, {"\"", ""}}),
           with({{"ON_IF_EXIST", "on_if_exist"}}),
           with({{"BLACK_LIST_ADDRESSES", "\"black_list_addresses\""}}),
           with({{"messagePlugin: {", "messagePlugin\n{"}}),
           with({{"messagePlugin: ", ""}}),
           with({{"messagePlugin: {", ""}, {"}", ""}}),
           with({{"messagePlugin: {", ""}, {"}", ""}, {"\n  ", "\nmessagePlugin."}}),
           with({{R"("audit.#, касса 7")", "[\n\"audit.#\"\n касса 7, // why\n]"}}),
           with({{R"("order-id, ticket")", R"("order\u002did", "ticket")"}}),
           with({{"}", "WHITE_LIST_ADDRESSES: null, DURABLE_HEADER_NAME: \"\"}"}}),
       }) {
    Names warnings;
    const auto settings = Settings::parse(text, warnings);
    ASSERT_TRUE(settings) << settings.error().text << " in\n" << text;
    EXPECT_TRUE(*settings == meant) << text;
    EXPECT_EQ(warnings, Names()) << text;
  }
}

TEST(TraceSettings, AMistakeNamesItsLineAndCause) {
  const std::vector<std::pair<std::string, Bytes>> cases{
      {with({{"7\"", "7"}}), "3: a quote on this line is never closed"},
      {with({{"7\"", "7"}, {"\n", "\r"}}), "3: a quote on this line is never closed"},
      {with({{"}", ""}}), "1: the '{' on this line is never closed"},
      {usual + "}", "7: expected the end of the file, but found '}'"},
      {with({{"_MODE:", "_MODE"}}), "4: expected ':' or '=' after 'TIMESTAMP_HEADERS_MODE'"},
      {with({{"\"ON_IF_EXIST\"", ""}}), "4: TIMESTAMP_HEADERS_MODE has no value"},
      {with({{"\"audit.#, касса 7\"", "#.audit"}}), "3: BLACK_LIST_ADDRESSES has no value"},
      {with({{"\"audit", "[\"audit"}}), "3: the '[' of this list is never closed"},
      {with({{"ON_IF_EXIST", "ON"}}), "4: TIMESTAMP_HEADERS_MODE is 'ON', and must be one of"},
      {with({{"sent-at", ""}}), "4: TIMESTAMP_HEADERS_MODE is on, so FROM_SERVER_TIMESTAMP"},
      {with({{"sent-at", "a, b"}}), "5: FROM_SERVER_TIMESTAMP_HEADER_NAME must name one header"},
      {with({{"ticket", std::string(256, 'x')}}), "2: MESSAGE_ID_HEADER_NAMES has a name of more"},
      {with({{"касса", "\xea\xe0\xf1\xf1\xe0"}}), "3: this is not UTF-8 text"},
      {in_utf16(std::endian::little).substr(2), "1: there is a zero byte here"},
      {with({{"\"sent-at\"", "\u201csent-at\u201d"}}), "5: \u201c is no quote here"},
      {with({{"\"sent-at\"", "${HEADER}"}}), "5: substitutions"},
      {with({{"sent-at", R"(sent\at)"}}), "5: a backslash here starts no escape"},
      {with({{"\"sent-at\"", "{ a: b }"}}), "5: 'FROM_SERVER_TIMESTAMP_HEADER_NAME' is an object"},
  };
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(error_of(text).substr(0, expected.size()), expected) << text;
  }
}

TEST(TraceSettings, AFileThatIsCutShortIsRefused) {
  for (size_t size = 1; size < usual.rfind('}'); ++size) {
    EXPECT_NE(error_of(usual.substr(0, size)), "no error") << size;
  }
}

TEST(TraceSettings, UnknownAndRepeatedKeysAreWarnedOf) {
  Names warnings;
  const auto settings = Settings::parse(
      "DURABLE_HEADER_NAME = a\nBLACKLIST_ADDRESS = b\nDURABLE_HEADER_NAME = c", warnings);
  EXPECT_TRUE(settings.value() == Settings{.durable_header = "c"});
  EXPECT_EQ(warnings, (Names{"2: unknown key 'BLACKLIST_ADDRESS' is ignored; the nearest valid one "
                             "is 'BLACK_LIST_ADDRESSES'",
                             "3: DURABLE_HEADER_NAME replaces the one on line 1"}));
}

}  // namespace
}  // namespace waybill::trace
