#include "trace/log_line.hpp"

#include <boost/json/parse.hpp>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/encodings.hpp"

namespace waybill::trace {
namespace {

namespace json = boost::json;

std::string line_with_header(Bytes value) {
  const auto headers = TableWriter().text("h", value).bytes();
  Subject subject;
  subject.properties.set(Property::headers, headers);
  Buffer out;
  LineFormat({}, {.id_headers = {"h"}, .logged_headers = {"h"}, .durable_header = "h"})
      .write(out, {"TEXT", value, value}, subject, Time());
  return std::string(out.view());
}

RC_GTEST_PROP(TraceLine, IsOneLineOfJsonWhateverTheBytes, (const std::vector<uint8_t>& bytes)) {
  const std::string value(bytes.begin(), bytes.end());
  const std::string line = line_with_header(value);
  RC_ASSERT(line.find('\n') == line.size() - 1);
  RC_ASSERT(std::string(json::parse(line).at("headers").at(0).as_string()) ==
            "h=" + to_valid_utf8(value));
}

TEST(TraceLine, EscapesWhatSomeReadersTakeForALineEnd) {
  EXPECT_TRUE(
      line_with_header("я\u2028\u2029\u0085\x7f").contains("\"h=я\\u2028\\u2029\\u0085\\u007f\""));
}

TEST(TraceLine, CutsALongValueBetweenCharacters) {
  const std::string front(most_logged_bytes - 1, 'x');
  const json::value line = json::parse(line_with_header(front + "я" + std::string(mib, 'x')));
  EXPECT_EQ(line.at("headers").at(0).as_string(), "h=" + front + "…");
  EXPECT_EQ(line.at("msgId").as_string(), front + "…");
}

}  // namespace
}  // namespace waybill::trace
