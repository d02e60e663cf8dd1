#include "membership/allotment.hpp"

#include <gtest/gtest.h>

namespace waybill::membership {
namespace {

// Nodes a, b and c, and a journal for each letter of `holders`, where '-' is nobody.
Bulletin cluster_with(Bytes holders) {
  Bulletin bulletin;
  for (const char name : {'a', 'b', 'c'}) {
    bulletin.status.nodes.push_back({.name = {name}, .run = Run(name), .lease_left = 1s});
  }
  for (const char holder : holders) {
    bulletin.status.journals.push_back({.node = holder == '-' ? "" : std::string{holder}});
    bulletin.holdings.push_back({.holder = Run(holder)});
  }
  return bulletin;
}

std::string wishes_for(Bulletin bulletin) {
  allot(bulletin);
  std::string wishes;
  for (const JournalStatus& journal : bulletin.status.journals) {
    wishes += journal.wish.empty() ? "-" : journal.wish;
  }
  return wishes;
}

std::string evened(std::string holders) {
  for (const Move& move : even_out(cluster_with(holders))) {
    holders[move.journal] = move.node.front();
  }
  return holders;
}

TEST(Allotment, SpreadsTheJournalsOfANodeThatGoes) {
  Bulletin dead = cluster_with("-bc-bc");
  dead.status.nodes[0].state = NodeState::dead;
  EXPECT_EQ(wishes_for(dead), "b--c--");

  Bulletin stopping = cluster_with("abcabc");
  stopping.status.nodes[0].state = NodeState::stopping;
  EXPECT_EQ(wishes_for(stopping), "b--c--");
}

TEST(Allotment, LeavesANodeWhoseLeaseHasRunOutWhatItHasAndGivesItNothing) {
  Bulletin bulletin = cluster_with("abbcc-");
  bulletin.status.nodes[0].lease_left = -1ms;
  bulletin.status.journals[2].wish = "a";
  EXPECT_EQ(wishes_for(bulletin), "-----b");
}

TEST(Allotment, GivesAFailedJournalToTheSameNodeOnlyIfThatIsAlone) {
  Bulletin bulletin = cluster_with("-bc");
  bulletin.holdings[0].failed_on = "a";
  EXPECT_EQ(wishes_for(bulletin), "b--");

  Bulletin alone = cluster_with("-");
  alone.holdings[0].failed_on = "a";
  alone.status.nodes.resize(1);
  EXPECT_EQ(wishes_for(alone), "a");
}

TEST(Allotment, EvensOutWithTheFewestMovesAndNeverMovesTheMainJournal) {
  EXPECT_EQ(evened("aaaaaa"), "aacbcb");
  EXPECT_EQ(evened("cc"), "ca");
  EXPECT_EQ(evened("abca"), "abca");
}

}  // namespace
}  // namespace waybill::membership
