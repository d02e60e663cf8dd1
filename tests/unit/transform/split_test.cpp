#include "trial.hpp"

namespace waybill::transform {
namespace {

TEST(Split, XmlPartsKeepTheirNamespacesAndContent) {
  const std::string xml =
      "<r xmlns='d' xmlns:t='u' n='я'><h/><i k='t:x'><![CDATA[<]]><b "
      "c='я'/></i><i/><i>3</i><z/></r>";
  EXPECT_EQ(Trial("split", "{'path': 'r/i'}")(xml),
            "<i xmlns='d' xmlns:t='u' k='t:x'><![CDATA[<]]><b c='я'/></i>|"
            "<i xmlns='d' xmlns:t='u'/>|<i xmlns='d' xmlns:t='u'>3</i>");
  EXPECT_EQ(Trial("split", "{'path': 'i', 'size': 2}")("<r n='1'><h/><i>1</i><i>2</i><i>3</i></r>"),
            "<r n='1'><i>1</i><i>2</i></r>|<r n='1'><i>3</i></r>");
  EXPECT_EQ(Trial("split", "{'path': 'o/i', 'keep-rest': true}")(
                "<r><h/><o><i>1</i><z/></o><o><i>2</i></o></r>"),
            "<r><h/><o><i>1</i><z/></o></r>|<r><h/><o><i>2</i></o></r>");
  EXPECT_EQ(Trial("split", "{}")("<r><i>1</i></r>"), "<i>1</i>");
}

TEST(Split, JsonPartsKeepTheirDigits) {
  const std::string json = as_json("{'a':1.0,'l':[{'n':19.90},2,null],'z':0}");
  EXPECT_EQ(Trial("split", "{'path': 'l'}")(json), "{'n':19.90}|2|null");
  EXPECT_EQ(Trial("split", "{'path': 'l', 'size': 2}")(json), "[{'n':19.90},2]|[null]");
  EXPECT_EQ(Trial("split",
                  "{'path': 'o/l', 'keep-rest': true}")(as_json("{'a':1,'o':[{'l':[1,2],'z':0}]}")),
            "{'a':1,'o':[{'l':[1],'z':0}]}|{'a':1,'o':[{'l':[2],'z':0}]}");
}

TEST(Split, CsvPartsHaveTheHeader) {
  EXPECT_EQ(Trial("split", "{'size': 2}")("sep=;\na;b\r\n1;\"x\ny\"\r\n\r\n2;0,5\r\n3;z"),
            "sep=;\na;b\r\n1;'x\ny'\r\n2;0,5\r\n|sep=;\na;b\r\n3;z");
}

TEST(Split, FindingNothingIsAnErrorUnlessAllowed) {
  for (const char* body : {"<r><x/></r>", R"({"i": []})", R"({"j": 1})"}) {
    EXPECT_TRUE(starts(Trial("split", "{'path': 'i'}")(body), "1603", "allow-empty"));
    EXPECT_EQ(Trial("split", "{'path': 'i', 'allow-empty': true}")(body), "");
  }
}

}  // namespace
}  // namespace waybill::transform
