// Three things find what a filter matches, each by its own short cuts. All must agree with a plain
// reading of the specification.
#include <set>

#include <gtest/gtest.h>

#include "engine/key_filter.hpp"
#include "fakes/fake_machine.hpp"
#include "protocols/mqtt/subscriptions.hpp"

namespace waybill::mqtt {
namespace {

// Some sort just before the dot between words, and some just after.
constexpr std::array<Bytes, 7> words{"a", "a-", "a/", "b", "", "$a", "*"};

std::string any_key(fakes::Chance& chance, bool with_wildcards) {
  std::string key;
  for (uint64_t left = chance.between(1, 4); left-- > 0;) {
    const uint64_t choice = chance.below(words.size() + (with_wildcards ? 4 : 0));
    key += choice < words.size() ? words.at(choice) : (left == 0 && choice % 2 == 0 ? "#" : "+");
    key += left > 0 ? "." : "";
  }
  return key.empty() ? "b" : key;
}

std::vector<std::string> split(Bytes text) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    letter == '.' ? void(parts.emplace_back()) : parts.back().push_back(letter);
  }
  return parts;
}

bool plainly_matches(Bytes filter, Bytes key) {
  std::vector<std::string> wanted = split(filter);
  std::vector<std::string> given = split(key);
  if (key.starts_with('$') && (wanted[0] == "+" || wanted[0] == "#")) {
    return false;
  }
  if (wanted.back() == "#") {
    wanted.pop_back();
    given.resize(std::min(given.size(), wanted.size()));
  }
  return std::ranges::equal(wanted, given,
                            [](Bytes one, Bytes word) { return one == "+" || one == word; });
}

TEST(MqttFilters, SubscriptionsFindEachMatchOnce) {
  fakes::Chance chance(1);
  for (const uint32_t count : {3, 8, 9, 200}) {
    Subscriptions subscriptions;
    for (uint32_t identifier = 1; subscriptions.size() < count; ++identifier) {
      subscriptions.emplace(any_key(chance, true), Options{identifier});
    }
    for (int round = 0; round < 200; ++round) {
      const std::string key = any_key(chance, false);
      std::multiset<uint32_t> expected;
      for (const auto& [filter, options] : subscriptions) {
        ASSERT_EQ(engine::filter_matches(filter, key), plainly_matches(filter, key))
            << filter << " and " << key;
        if (plainly_matches(filter, key)) {
          expected.insert(options.identifier);
        }
      }
      const auto found = subscriptions.match(key).identifiers;
      ASSERT_EQ(std::multiset<uint32_t>(found.begin(), found.end()), expected) << key;
    }
  }
}

TEST(MqttFilters, RetainedMessagesAreFoundInSlicesAfterARestart) {
  fakes::NoEvents events;
  fakes::FakeMachine machine(1, events);
  ASSERT_TRUE(machine.start());
  std::set<std::string> keys;
  for (int round = 0; round < 400; ++round) {
    const std::string key = any_key(machine.chance, false);
    engine::Retained& retained = machine.engine().context().retained;
    if (round % 4 == 0) {
      retained.drop("/", key);
      keys.erase(key);
    } else {
      retained.keep("/", {.routing_key = key, .body = key}, storage::never);
      keys.insert(key);
    }
  }
  ASSERT_TRUE(machine.stop());
  ASSERT_TRUE(machine.start());
  for (int round = 0; round < 300; ++round) {
    const std::string filter = any_key(machine.chance, true);
    std::vector<std::string> expected;
    std::ranges::copy_if(keys, std::back_inserter(expected),
                         [&](Bytes key) { return plainly_matches(filter, key); });
    std::vector<std::string> found;
    const auto note = [&](const Message& message, Time) { found.emplace_back(message.body); };
    engine::Retained::Cursor cursor{.below = machine.store().next_id()};
    for (int64_t effort = 8;
         !machine.engine().context().retained.read("/", filter, cursor, effort, note); effort = 8) {
      machine.settle();
    }
    ASSERT_EQ(found, expected) << filter;
  }
}

}  // namespace
}  // namespace waybill::mqtt
