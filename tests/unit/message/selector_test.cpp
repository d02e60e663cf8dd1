// The grammar of selectors, their logic of three values, and what a mistake is told.
#include "message/selector.hpp"

#include <gtest/gtest.h>

#include "fakes/chance.hpp"

namespace waybill {
namespace {

class Selectors : public testing::Test {
 protected:
  Selectors() {
    headers.text("colour", "red")
        .text("city", "Нижний")
        .text("quoted", "it's 100%_")
        .text("digits", "42")
        .text("x-gmt-data-type", "receipt")
        .integer("weight", 2500)
        .integer("lowest", INT64_MIN)
        .add({"small", 'b', "\xfe"})
        .add({"half", 'f', Bytes("\x3f\0\0\0", 4)})
        .flag("urgent", true);
    properties.set(Property::correlation_id, "c-1");
    properties.set(Property::type, "car");
  }

  bool matches(Bytes text, Bytes prefix = {}) {
    properties.set(Property::headers, headers.bytes());
    const auto selector = Selector::parse(text, prefix);
    EXPECT_TRUE(selector) << text << ": " << selector.error().text;
    return selector && selector->matches({}, properties, 2);
  }

  // 'T', 'F' or '?'. Only its negation tells what is unknown from what is false.
  char truth(Bytes text) {
    const bool is_false = matches(fmt::format("NOT ({})", text));
    return matches(text) ? 'T' : (is_false ? 'F' : '?');
  }

  void expect_all(char expected, std::initializer_list<Bytes> texts) {
    for (const Bytes text : texts) {
      EXPECT_EQ(truth(text), expected) << text;
    }
  }

  static std::string mistake(Bytes text) {
    const auto selector = Selector::parse(text);
    return selector ? "none" : selector.error().text;
  }

  TableWriter headers;
  Properties properties;
};

TEST_F(Selectors, CompareAndCalculateAsJavaDoes) {
  expect_all('T', {"colour = 'red' and weight > 2000",
                   "colour <> 'Red'",
                   "urgent",
                   "urgent = TRUE",
                   "weight = 2500.0",
                   "weight = 25e2",
                   "weight = 0x9C4",
                   "weight = 04704",
                   "weight = 2500L",
                   "half = .5",
                   "half = 0.5f",
                   "small = -2",
                   "- -small < +0",
                   "1 + 2 * 3 = 7",
                   "(1 + 2) * 3 = 9",
                   "8 - 2 - 1 = 5",
                   "7 / 2 = 3",
                   "7 / 2. = 3.5",
                   "lowest = -9223372036854775808",
                   "lowest / -1 = lowest",
                   "lowest - 1 > 0",
                   "weight BETWEEN 2500 AND 2500",
                   "weight NOT BETWEEN 1 AND 2499",
                   "TRUE OR FALSE AND FALSE",
                   "NOT weight < 1",
                   "\"colour\"\t=\n'red'"});
  expect_all('F', {"weight < 2500", "weight BETWEEN 2501 AND 9000", "0.0 / 0 = 0.0 / 0"});
}

TEST_F(Selectors, UnlikeTypesAreNeitherEqualNorUnequal) {
  expect_all('F', {"digits = 42", "digits <> 42", "digits > 1", "weight = '2500'", "urgent = 1",
                   "colour > city", "weight LIKE '2%'", "weight IN ('2500')"});
}

TEST_F(Selectors, WhatIsMissingIsUnknown) {
  expect_all('?',
             {"none = 1", "none <> 1", "none + 1 > 0", "none", "none IN ('a')", "Colour = 'red'",
              "none NOT IN ('a')", "none LIKE '%'", "none NOT LIKE 'a'", "weight / 0 = 1",
              "none BETWEEN 1 AND 2", "none AND TRUE", "FALSE OR none", "none OR none"});
  expect_all('T', {"none IS NULL", "colour IS NOT NULL", "none OR TRUE", "TRUE OR none",
                   "weight NOT BETWEEN none AND 1"});
  expect_all('F', {"none AND FALSE", "FALSE AND none", "weight BETWEEN none AND 1"});
}

TEST_F(Selectors, MatchTexts) {
  expect_all('T', {"colour IN ('green', 'red', 'blue')", "colour NOT IN ('re')",
                   "colour LIKE 'r_d'", "colour LIKE '%'", "colour LIKE '%%red%%'",
                   "city LIKE 'Н_ж%й'", "city LIKE '%н__'", "quoted = 'it''s 100%_'",
                   "quoted LIKE '%!%!_' ESCAPE '!'", "quoted LIKE '%0я%_' ESCAPE 'я'"});
  expect_all('F', {"colour LIKE 're'", "colour LIKE 'red_'", "colour LIKE 'r.d'", "colour LIKE ''",
                   "city LIKE '_______'", "colour LIKE 'r!_d' ESCAPE '!'"});
}

TEST_F(Selectors, SeeJmsHeadersAndTheEnvelope) {
  expect_all('T', {"JMSType = 'car' AND JMSCorrelationID = 'c-1'", "JMSMessageID IS NULL",
                   "JMSPriority = 4", "JMSDeliveryMode = 'NON_PERSISTENT'", "JMSTimestamp = 0",
                   "JMSXDeliveryCount = 3 AND JMSRedelivered", "x_gmt_data_type = 'receipt'",
                   "\"x-gmt-data-type\" = 'receipt'"});
  EXPECT_TRUE(matches("x_acme_data_type = 'receipt'", "x-acme-"));
  EXPECT_FALSE(matches("x_acme_data_type = 'receipt'"));
}

TEST_F(Selectors, ConvertTextsWhenAsked) {
  headers.text("sure", "true");
  const std::string converting(Selector::converting_prefix);
  EXPECT_TRUE(
      matches(converting + "digits > 41.5 AND digits + 1 = 43 AND sure AND weight = '2500'"));
  EXPECT_FALSE(matches(converting + "digits = '042' OR colour > 1"));
}

TEST_F(Selectors, ABlankOneTakesAll) {
  EXPECT_TRUE(matches(" \n"));
}

TEST_F(Selectors, AMistakeIsToldWithItsPosition) {
  EXPECT_EQ(mistake("город = = 1"),
            "invalid selector at position 9, near \"= 1\": expected a value or a name");
  EXPECT_EQ(mistake("(a = 1"), "invalid selector at position 7, its end: expected )");
  const std::vector<std::pair<Bytes, int>> cases{{"a = 'open", 5},
                                                 {"a != 1", 3},
                                                 {"a = NULL", 5},
                                                 {"a = 1 b", 7},
                                                 {"1 + 2", 1},
                                                 {"a AND 5", 7},
                                                 {"a > 'text'", 5},
                                                 {"a IN (1)", 7},
                                                 {"a IN ()", 7},
                                                 {"a LIKE b", 8},
                                                 {"a NOT = 1", 7},
                                                 {"a IS 1", 6},
                                                 {"a = 12x", 5},
                                                 {"a = 09", 5},
                                                 {"a BETWEEN 1 OR", 13},
                                                 {"a = 1 = 1", 7},
                                                 {"a # 1", 3},
                                                 {"a = 9223372036854775808", 5},
                                                 {"a LIKE 'b' ESCAPE 'cd'", 19},
                                                 {"a LIKE 'b!' ESCAPE '!'", 8}};
  for (const auto& [text, position] : cases) {
    EXPECT_TRUE(
        mistake(text).starts_with(fmt::format("invalid selector at position {},", position)))
        << text << ": " << mistake(text);
  }
}

TEST_F(Selectors, RandomWordsAreRefusedWithAPositionOrNeverHoldBothWays) {
  constexpr auto words = std::to_array<Bytes>(
      {"colour", "weight", "lowest",  "urgent", "none", "'r%'",   "'",      "0", "1e9",
       "(",      ")",      ",",       "=",      "<",    "-",      "*",      "/", "AND",
       "OR",     "NOT",    "BETWEEN", "IN",     "LIKE", "ESCAPE", "IS NULL"});
  fakes::Chance chance(1);
  int accepted = 0;
  for (int round = 0; round < 50'000; ++round) {
    std::string text;
    for (uint64_t left = chance.between(1, 7); left > 0; --left) {
      text.append(chance.pick(words)).append(" ");
    }
    if (const std::string told = mistake(text); told != "none") {
      ASSERT_TRUE(told.starts_with("invalid selector at position ")) << text;
    } else {
      ++accepted;
      ASSERT_FALSE(matches(text) && matches("NOT (" + text + ")")) << text;
    }
  }
  EXPECT_GT(accepted, 1000);
}

TEST_F(Selectors, HaveLimits) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '(') + "a" + std::string(depth, ')');
  };
  std::string terms = "a";
  std::string names = "a";
  for (size_t number = 0; number < Selector::most_terms / 2; ++number) {
    terms += "+a";
    names += number < Selector::most_names ? fmt::format(" OR a{}", number) : "";
  }
  EXPECT_EQ(mistake(nested(Selector::max_depth)), "none");
  EXPECT_TRUE(mistake(nested(10'000)).ends_with("nested more than 64 deep"));
  EXPECT_TRUE(mistake(terms + "=1").ends_with("more than 4096 terms"));
  EXPECT_TRUE(mistake(names).ends_with("more than 128 names"));
  EXPECT_TRUE(mistake(std::string(Selector::max_size + 1, 'a')).ends_with("than 32768 bytes"));
  headers.text("long", std::string(100'000, 'a'));
  EXPECT_EQ(truth("long LIKE '%" + std::string(1000, 'a') + "b'"), '?');
}

}  // namespace
}  // namespace waybill
