#include "trial.hpp"

namespace waybill::transform {
namespace {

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
    const auto made = filter.run("\ufeff" + sample_order, "text/x");
    ASSERT_TRUE(made) << made.error().text;
    ASSERT_EQ(made->size(), holds ? 1U : 0U) << condition;
    EXPECT_TRUE(!holds || (made->at(0).body == "\ufeff" + sample_order &&
                           made->at(0).content_type == "text/x"));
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

}  // namespace
}  // namespace waybill::transform
