#include "trial.hpp"

namespace waybill::transform {
namespace {

const std::string order =
    "<Order xmlns:p='urn:p' no='0042'>\n<Day>31.01.2027</Day>\n<p:Total "
    "unit='RUB'>019.90</p:Total>\n"
    "<Line><Unit>796</Unit></Line>\n<Line><Unit>166</Unit></Line>\n<Note/></Order>";

Trial map_of(Bytes fields, Bytes more = {}) {
  return {"map", fmt::format("{{{}'fields': {{{}}}}}", more, fields)};
}

TEST(Map, TakesFieldsFromPathsConstantsAndTheEnvelope) {
  Trial map = map_of(
      "'no': 'Order/@no', 'Total': null, 'shop': {'envelope': 'object_id'}, 'v': {'value': [1, "
      "null]},"
      "'none': 'Nothing', 'note': {'path': 'Note', 'default': '-'}, 'last': 'Line[2]/Unit',"
      "'key': {'concat': ['@no', {'value': '/'}, 'Total/@unit']}, 'at': {'fields': {'day': "
      "'Day'}}");
  map.envelope.text("x-gmt-object-id", "Омск");
  EXPECT_EQ(map(order),
            "{'no':'0042','Total':'019.90','shop':'Омск','v':[1,null],'note':'-','last':'166',"
            "'key':'0042/RUB','at':{'day':'31.01.2027'}}");
}

TEST(Map, MakesListsOfAnyLength) {
  const Trial map = map_of(
      "'lines': {'each': 'Line', 'fields': {'no': '../@no', 'unit': {'path': 'Unit', 'lookup': "
      "'u'}}}",
      "'tables': {'u': {'796': 'piece', '166': 'kg'}},");
  EXPECT_EQ(map(order), "{'lines':[{'no':'0042','unit':'piece'},{'no':'0042','unit':'kg'}]}");
  EXPECT_EQ(map("<Order><Line><Unit>166</Unit></Line></Order>"), "{'lines':[{'unit':'kg'}]}");
  EXPECT_EQ(map("<Order/>"), "{'lines':[]}");
  EXPECT_TRUE(starts(map("<Order>\n<Line><Unit>1</Unit></Line></Order>"), "1602 line 2:", "'1'"));
  EXPECT_EQ(map_of("'u': {'each': 'Line/Unit', 'lookup': {'166': 1}, 'otherwise': 0}")(order),
            "{'u':[0,1]}");
}

TEST(Map, ReadsAndWritesEveryFormat) {
  EXPECT_EQ(map_of("'@id': 'a', 'n': {'path': 'b', 'type': 'number'}",
                   "'to': 'xml', 'separator': ';', 'decimal': ',',")("a;b\n01;1,250"),
            "<rows><row id='01'><n>1.250</n></row></rows>");
  EXPECT_EQ(map_of("'n': 'x', 'id': '/id'",
                   "'to': 'csv', 'each': 'l',")(as_json("{'id':1e3,'l':[{'x':-0}]}")),
            "n,id\r\n-0,1e3\r\n");
  EXPECT_EQ(Trial("map", "{'fields': [{'name': 'b', 'path': 'a'}]}")(as_json("{'a':[1.0]}")),
            "{'b':[1.0]}");
}

TEST(Map, FindsAColumnInAnyLetterCase) {
  const Trial map = map_of("'sku': 'sku', 'price': 'цена'", "'from': 'csv',");
  EXPECT_EQ(map("SKU,ЦЕНА\n1,2\n"), "[{'sku':'1','price':'2'}]");
  EXPECT_EQ(map("SKU,sku,вена\n1,2,3\n"), "[{'sku':'2'}]");
  EXPECT_TRUE(starts(map("SKU,Sku\n1,2\n"), "1602", "finds 2 values"));
  EXPECT_EQ(map_of("'sku': 'sku'")(as_json("{'SKU':1}")), "{}");
  EXPECT_EQ(Trial("filter", "{'from': 'csv', 'path': 'sku', 'equals': 1}")("SKU,b\n1,2\n"),
            "SKU,b\n1,2\n");
}

TEST(Map, TypesRoundNothing) {
  const auto typed = [](Bytes type, Bytes text) {
    const std::string made =
        map_of(fmt::format("'a': {{'type': {}}}", type))(fmt::format("<a>{}</a>", text));
    return made.starts_with('{') ? made.substr(5, made.size() - 6) : made.substr(0, 4);
  };
  for (const auto& [type, text, expected] : std::vector<std::array<Bytes, 3>>{
           {"'number'", " 019.90 ", "19.90"},
           {"'number'", "+.5", "0.5"},
           {"'number'", "-0", "-0"},
           {"'number'", "1,249.00", "1249.00"},
           {"'number'", "1e3", "1e3"},
           {"'number'", "", "null"},
           {"'number'", "1,249", "1602"},
           {"'number'", "NaN", "1602"},
           {"'number'", "1 24", "1602"},
           {"'number','decimal':','", "1.249,5", "1249.5"},
           {"'number','decimal':','", "1.249", "1602"},
           {"'integer'", "09223372036854775809.00", "9223372036854775809"},
           {"'integer'", "000", "0"},
           {"'integer'", "1.5", "1602"},
           {"'integer'", "4.6E+12", "1602"},
           {"'boolean'", "Истина", "true"},
           {"'boolean'", "NO", "false"},
           {"'boolean'", "2", "1602"},
           {"'date'", "2027-01-02 09:30:47.50+0500", "'2027-01-02T09:30:47.50+05:00'"},
           {"'date'", "2027-02-29", "1602"},
           {"'date'", "01/02/2027", "1602"},
           {"'date','format':['DD.MM.YYYY','DD.MM.YY H:mm']", "", "/fie"},
           {"'date','format':['DD.MM.YYYY','%d.%m.%y %H:%M']", "2.01.27 9:05",
            "'2027-01-02T09:05:00'"},
           {"'date','output-format':'DD/MM/YYYY'", "20270102", "'02/01/2027'"}}) {
    EXPECT_EQ(typed(type, text), expected) << type << text;
  }
  EXPECT_EQ(map_of("'a': {'type': 'string'}")(as_json("{'a':19.90}")), "{'a':'19.90'}");
}

TEST(Map, AMissingOrRepeatedValueIsNamed) {
  EXPECT_TRUE(starts(map_of("'n': '.'", "'each': 'X',")(order), "1603", "finds nothing"));
  EXPECT_EQ(map_of("'n': '.'", "'each': 'X', 'lists': 'Order/X',")(order), "[]");
  EXPECT_TRUE(starts(map_of("'n': {'path': 'Note', 'required': true}")(order),
                     "1602 line 6:", "'Note' is empty"));
  EXPECT_TRUE(starts(map_of("'n': {'required': true}")(order), "1602", "'n' is missing"));
  EXPECT_TRUE(
      starts(map_of("'n': {'each': 'X', 'required': true}")(order), "1602", "finds nothing"));
  EXPECT_TRUE(starts(map_of("'n': 'Line/Unit'")(order), "1602 line 5:", "2 values"));
  EXPECT_TRUE(starts(map_of("'n': 'Line'")(order), "1602", "2 values"));
}

TEST(Map, SaysHowToWriteAnAmpersand) {
  for (const char* const text : {"<a>A & B</a>", "<a>AT&T</a>", "<a b='?c=1&d=2'/>"}) {
    EXPECT_TRUE(starts(map_of("'a': 'a'")(text), "1601 line 1:", "written as &amp;"));
  }
  EXPECT_TRUE(starts(map_of("'a': 'a'")("<EntityRef></a>"), "1601 line 1:", "mismatch"));
}

TEST(Map, AFaultInANestedFieldHasItsPointer) {
  EXPECT_TRUE(starts(map_of("'a/b': {'fields': {'c': {'requird': true}}}")(),
                     "/fields/a~1b/fields/c/requird:", "'required'"));
  EXPECT_TRUE(starts(map_of("'a': {'lookup': 'x'}")(), "/fields/a/lookup:"));
  EXPECT_TRUE(starts(map_of("'a': {'type': 'integer', 'default': 'x'}")(), "/fields/a/default:"));
  EXPECT_TRUE(starts(map_of("'a': {'path': 'x', 'value': 1}")(), "/fields/a/value:"));
  EXPECT_TRUE(starts(map_of("'a': '$.b'")(), "/fields/a:", "slashes"));
}

TEST(Filter, PassesAMatchingDocumentByteForByte) {
  for (const auto& [condition, holds] : std::vector<std::pair<Bytes, bool>>{
           {"'path': '@no', 'equals': '0042'", true},
           {"'path': '@no', 'equals': '42'", false},
           {"'path': 'Total', 'equals': 19.9", true},
           {"'path': 'Line/Unit', 'in': [1, 166]", true},
           {"'path': 'Day', 'not-equals': '31.01.2027'", false},
           {"'path': 'Note', 'exists': true", true},
           {"'path': 'No', 'exists': false", true},
           {"'path': 'Day', 'pattern': '2027$'", true},
           {"'path': 'Day', 'pattern': '^2'", false},
           {"'path': 'Total', 'at-least': '19.9', 'less_than': '19.900000000000000000001'", true},
           {"'path': 'Total', 'greater-than': '1.99e1'", false},
           {"'path': 'Total', 'at-most': -20", false},
           {"'path': 'Note', 'at-most': 1", false},
           {"'envelope': 'priority', 'greater-than': 3", true},
           {"'not': {'envelope': 'route', 'exists': true}", true},
           {"'any': [{'xpath': '/No'}, {'xpath': '//q:Total > 1', 'namespaces': {'q': 'urn:p'}}]",
            true},
           {"'all': [{'xpath': 'count(Order/Line) = 2'}, {'path': 'No', 'equals': 1}]", false}}) {
    Trial filter("filter", fmt::format("{{{}}}", condition));
    filter.envelope.integer("x-gmt-priority", 4);
    const auto made = filter.run("\ufeff" + order, "text/x");
    ASSERT_TRUE(made) << made.error().text;
    ASSERT_EQ(made->size(), holds ? 1U : 0U) << condition;
    EXPECT_TRUE(!holds ||
                (made->at(0).body == "\ufeff" + order && made->at(0).content_type == "text/x"));
  }
}

TEST(Filter, ComparesLongIdsExactly) {
  const Trial filter("filter", "{'path': '[1]', 'greater-than': '9007199254740992'}");
  EXPECT_EQ(filter("[9007199254740993]"), "[9007199254740993]");
  EXPECT_EQ(filter("[9007199254740992.0]"), "");
  EXPECT_TRUE(starts(filter("[\n\"1,5\"]"), "1602 line 2:", "decimal"));
}

TEST(Filter, OnTheEnvelopeAloneDoesNotReadTheBody) {
  EXPECT_EQ(Trial("filter", "{'envelope': 'route', 'exists': false}")("\xff<"), "\xff<");
}

TEST(Filter, AFaultyConditionHasItsPointer) {
  EXPECT_TRUE(starts(Trial("filter", "{'any': [{'not': {'path': 'a', 'equal': 1}}]}")(),
                     "/any/0/not/equal:", "'equals'"));
  EXPECT_TRUE(starts(Trial("filter", "{'path': 'a'}")(), "/path:", "needs a test"));
  EXPECT_TRUE(starts(Trial("filter", "{'path': 'a', 'pattern': '('}")(), "/pattern:"));
  EXPECT_TRUE(starts(Trial("filter", "{'xpath': '//x:a'}")(), "/xpath:", "prefix"));
  EXPECT_TRUE(starts(Trial("filter", "{'xpath': 'document(`x`)'}")(), "/xpath:"));
}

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
