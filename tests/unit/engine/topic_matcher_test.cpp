#include <set>

#include <gtest/gtest.h>

#include "unit/broker.hpp"

namespace waybill::unit {
namespace {

using Words = std::vector<std::string>;

bool matches_naively(std::span<const std::string> pattern, std::span<const std::string> key) {
  if (pattern.empty()) {
    return key.empty();
  }
  if (pattern[0] == "#") {
    return matches_naively(pattern.subspan(1), key) ||
           (!key.empty() && matches_naively(pattern, key.subspan(1)));
  }
  return !key.empty() && (pattern[0] == "*" || pattern[0] == key[0]) &&
         matches_naively(pattern.subspan(1), key.subspan(1));
}

std::string joined(const Words& words) {
  std::string text;
  for (const std::string& word : words) {
    text += word;
    text += '.';
  }
  return text.substr(0, text.size() - 1);
}

class TopicMatcher : public testing::Test {
 protected:
  static engine::BindingDeclaration binding(Bytes queue, Bytes pattern) {
    return {"amq.topic", engine::Destination::Kind::queue, queue, pattern};
  }

  void bind(Bytes queue, Bytes pattern) {
    broker.declare(queue);
    ASSERT_TRUE(host.bind(binding(queue, pattern), nullptr));
  }

  // Sorted, with any repeats.
  Words queues_for(Bytes key) {
    engine::Publication publication;
    EXPECT_TRUE(publication.take({.routing_key = key, .properties = Bytes("\0\0", 2)}));
    engine::Targets targets;
    host.route(*host.find_exchange("amq.topic"), publication, targets);
    std::multiset<std::string> names;
    for (const engine::Queue* queue : targets) {
      names.insert(queue->name());
    }
    return {names.begin(), names.end()};
  }

  bool matches(Bytes pattern, Bytes key) {
    bind("q", pattern);
    const bool matched = !queues_for(key).empty();
    EXPECT_TRUE(host.unbind(binding("q", pattern), nullptr));
    return matched;
  }

  Words any_words() {
    constexpr std::array vocabulary{"a", "a", "b", "", "*", "#"};
    Words words(broker.machine.chance.below(6));
    for (std::string& word : words) {
      word = broker.machine.chance.pick(vocabulary);
    }
    return words == Words{""} ? Words() : words;  // both are spelled as the empty key
  }

  Broker broker;
  engine::VirtualHost& host = broker.machine.host();
};

TEST_F(TopicMatcher, AgreesWithANaiveMatcherAsBindingsComeAndGo) {
  std::map<std::string, Words> patterns;  // by queue
  size_t matched = 0;
  for (int step = 0; step < 2000; ++step) {
    const std::string queue = std::to_string(broker.machine.chance.below(40));
    if (const auto bound = patterns.extract(queue)) {
      ASSERT_TRUE(host.unbind(binding(queue, joined(bound.mapped())), nullptr));
    } else {
      patterns[queue] = any_words();
      bind(queue, joined(patterns[queue]));
    }
    const Words key = any_words();
    Words expected;
    for (const auto& [name, pattern] : patterns) {
      if (matches_naively(pattern, key)) {
        expected.push_back(name);
      }
    }
    ASSERT_EQ(queues_for(joined(key)), expected) << joined(key);
    matched += expected.size();
  }
  EXPECT_GT(matched, 1000U);
}

TEST_F(TopicMatcher, AKeyThatItHasSeenFollowsTheBindings) {
  bind("all", "#");
  EXPECT_EQ(queues_for("a.b"), Words{"all"});
  bind("one", "a.*");
  EXPECT_EQ(queues_for("a.b"), (Words{"all", "one"}));
  EXPECT_EQ(queues_for("a.b"), (Words{"all", "one"}));
  ASSERT_TRUE(host.unbind(binding("all", "#"), nullptr));
  EXPECT_EQ(queues_for("a.b"), Words{"one"});
}

TEST_F(TopicMatcher, MoreKeysThanItRemembersAreRoutedAlike) {
  bind("even", "*.0");
  bind("odd", "*.1");
  for (int step = 0; step < 2000; ++step) {
    const auto number = broker.machine.chance.below(30);
    ASSERT_EQ(queues_for(fmt::format("{}.{}", number, number % 2)),
              Words{number % 2 == 0 ? "even" : "odd"});
  }
}

TEST_F(TopicMatcher, AHashMayStandForNoWord) {
  EXPECT_TRUE(matches("a.#", "a"));
  EXPECT_TRUE(matches("#.news", "news"));
  EXPECT_TRUE(matches("#", ""));
}

TEST_F(TopicMatcher, AStarNeedsAWordThoughItMayBeEmpty) {
  EXPECT_TRUE(matches("a.*.b", "a..b"));
  EXPECT_FALSE(matches("a.*.b", "a.b"));
  EXPECT_FALSE(matches("*", ""));
}

TEST_F(TopicMatcher, AWildcardInsideAWordIsLiteral) {
  EXPECT_TRUE(matches("a*", "a*"));
  EXPECT_FALSE(matches("a*", "ab"));
  EXPECT_FALSE(matches("a#", "a.b"));
}

TEST_F(TopicMatcher, TwoMatchingBindingsGiveOneCopy) {
  bind("q", "a.*");
  bind("q", "#.b");
  EXPECT_EQ(queues_for("a.b"), Words{"q"});
}

// A matcher that backtracks would never finish.
TEST_F(TopicMatcher, ManyHashesAreDecided) {
  const std::string pattern = joined(Words(100, "#")) + ".z";
  EXPECT_FALSE(matches(pattern, joined(Words(100, "a"))));
  EXPECT_TRUE(matches(pattern, joined(Words(100, "z"))));
}

}  // namespace
}  // namespace waybill::unit
