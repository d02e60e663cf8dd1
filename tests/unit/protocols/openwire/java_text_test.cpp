#include "protocols/openwire/java_text.hpp"

#include <gtest/gtest.h>

namespace waybill::openwire {
namespace {

using namespace std::string_literals;

std::string as_java(Bytes utf8) {
  Buffer out;
  append_as_java(out, utf8);
  return std::string(out.view());
}

TEST(OpenWireText, IsJavasVariantOfUtf8) {
  const std::string text = "eight by\0😀ж"s;
  std::string java = as_java(text);
  EXPECT_EQ(java, "eight by\xc0\x80\xed\xa0\xbd\xed\xb8\x80ж");
  EXPECT_EQ(Bytes(java.data(), put_from_java(java.data(), java)), text);
  EXPECT_EQ(as_java("a\xff\xe2\x82"), "a\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(as_java("1234\0"
                    "678"s),
            "1234\xc0\x80"
            "678");
}

}  // namespace
}  // namespace waybill::openwire
