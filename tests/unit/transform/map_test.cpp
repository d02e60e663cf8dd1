#include "trial.hpp"

namespace waybill::transform {
namespace {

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
  EXPECT_EQ(map(sample_order),
            "{'no':'0042','Total':'019.90','shop':'Омск','v':[1,null],'note':'-','last':'166',"
            "'key':'0042/RUB','at':{'day':'31.01.2027'}}");
}

TEST(Map, MakesListsOfAnyLength) {
  const Trial map = map_of(
      "'lines': {'each': 'Line', 'fields': {'no': '../@no', 'unit': {'path': 'Unit', 'lookup': "
      "'u'}}}",
      "'tables': {'u': {'796': 'piece', '166': 'kg'}},");
  EXPECT_EQ(map(sample_order),
            "{'lines':[{'no':'0042','unit':'piece'},{'no':'0042','unit':'kg'}]}");
  EXPECT_EQ(map("<Order><Line><Unit>166</Unit></Line></Order>"), "{'lines':[{'unit':'kg'}]}");
  EXPECT_EQ(map("<Order/>"), "{'lines':[]}");
  EXPECT_TRUE(starts(map("<Order>\n<Line><Unit>1</Unit></Line></Order>"), "1602 line 2:", "'1'"));
  EXPECT_EQ(
      map_of("'u': {'each': 'Line/Unit', 'lookup': {'166': 1}, 'otherwise': 0}")(sample_order),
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
  EXPECT_TRUE(starts(map_of("'n': '.'", "'each': 'X',")(sample_order), "1603", "finds nothing"));
  EXPECT_EQ(map_of("'n': '.'", "'each': 'X', 'lists': 'Order/X',")(sample_order), "[]");
  EXPECT_TRUE(starts(map_of("'n': {'path': 'Note', 'required': true}")(sample_order),
                     "1602 line 6:", "'Note' is empty"));
  EXPECT_TRUE(starts(map_of("'n': {'required': true}")(sample_order), "1602", "'n' is missing"));
  EXPECT_TRUE(starts(map_of("'n': {'each': 'X', 'required': true}")(sample_order), "1602",
                     "finds nothing"));
  EXPECT_TRUE(starts(map_of("'n': 'Line/Unit'")(sample_order), "1602 line 5:", "2 values"));
  EXPECT_TRUE(starts(map_of("'n': 'Line'")(sample_order), "1602", "2 values"));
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

}  // namespace
}  // namespace waybill::transform
