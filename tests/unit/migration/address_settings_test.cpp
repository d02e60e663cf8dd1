#include "migration/address_settings.hpp"

#include <gtest/gtest.h>

#include "base/pattern.hpp"

namespace waybill::migration {
namespace {

TEST(ArtemisPatterns, MatchTheSameNamesAsTheirExpressions) {
  const std::map<Bytes, std::vector<Bytes>> matched{{"#", {"a", "a.b", "a.b.c", "ab", "b", "a+b"}},
                                                    {"a.#", {"a", "a.b", "a.b.c"}},
                                                    {"#.b", {"a.b", "b"}},
                                                    {"a.#.c", {"a.b.c"}},
                                                    {"a.*", {"a.b"}},
                                                    {"a+b", {"a+b"}}};
  for (const auto& [pattern, names] : matched) {
    const auto expression = Pattern::compile(expression_for(pattern));
    ASSERT_TRUE(expression);
    for (const Bytes name : matched.at("#")) {
      const bool expected = std::ranges::count(names, name) > 0;
      EXPECT_EQ(covers(pattern, name), expected) << pattern << ' ' << name;
      EXPECT_EQ(expression->matches(name), expected) << pattern << ' ' << name;
    }
  }
}

TEST(ArtemisPatterns, MayCoverOrOnlyOverlapOthers) {
  EXPECT_TRUE(covers("a.#", "a.*.c"));
  EXPECT_FALSE(covers("a.*", "a.#"));
  EXPECT_TRUE(overlap("a.*", "#.b"));
  EXPECT_FALSE(overlap("a.#", "b.*"));
}

TEST(ArtemisSettings, LieOverOneAnotherByHowSpecificTheyAre) {
  std::vector<Element> blocks;
  for (const char* pattern : {"a.b", "#", "a.*", "*.b", "a.#"}) {
    blocks.push_back(
        {.attributes = {{"match", pattern}}, .children = {{"delay", {}, {}, pattern}}});
  }
  AddressSettings settings;
  for (const Element& block : blocks) {
    settings.add(block);
  }
  EXPECT_EQ(settings.patterns(), (std::vector<std::string>{"#", "a.#", "*.b", "a.*", "a.b"}));
  EXPECT_EQ(settings.of("a.c").at("delay")->text, "a.*");
  EXPECT_EQ(settings.of("a.c.d").at("delay")->text, "a.#");
}

}  // namespace
}  // namespace waybill::migration
