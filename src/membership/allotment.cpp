#include "membership/allotment.hpp"

#include <map>

namespace waybill::membership {
namespace {

using Shares = std::map<std::string, std::vector<size_t>>;

const std::string& destination_of(const JournalStatus& journal) {
  return journal.wish.empty() ? journal.node : journal.wish;
}

// The nodes that take journals, each with those that it has or will get.
Shares shares_of(const Status& status) {
  Shares shares;
  for (const NodeStatus& node : status.nodes) {
    if (node.state == NodeState::running && node.lease_left > 0ms) {
      shares[node.name];
    }
  }
  for (size_t number = 0; number < status.journals.size(); ++number) {
    if (const auto share = shares.find(destination_of(status.journals[number]));
        share != shares.end()) {
      share->second.push_back(number);
    }
  }
  return shares;
}

size_t size_of(const Shares::value_type& share) {
  return share.second.size();
}

}  // namespace

void allot(Bulletin& bulletin) {
  std::vector<JournalStatus>& journals = bulletin.status.journals;
  Shares shares = shares_of(bulletin.status);
  for (JournalStatus& journal : journals) {
    if (journal.wish == journal.node || !shares.contains(journal.wish)) {
      journal.wish.clear();
    }
  }
  shares = shares_of(bulletin.status);
  for (size_t number = 0; number < journals.size() && !shares.empty(); ++number) {
    const Holding& holding = bulletin.holdings[number];
    const NodeStatus* holder = bulletin.find_life(holding.holder);
    if (journals[number].wish.empty() &&
        (holder == nullptr || holder->state != NodeState::running)) {
      const auto chosen = std::ranges::min_element(shares, {}, [&](const auto& share) {
        return std::pair(share.first == holding.failed_on, size_of(share));
      });
      chosen->second.push_back(number);
      journals[number].wish = chosen->first;
    }
  }
}

std::vector<Move> even_out(const Bulletin& bulletin) {
  std::vector<Move> moves;
  for (Shares shares = shares_of(bulletin.status); !shares.empty();) {
    auto& [poorest, few] = *std::ranges::min_element(shares, {}, size_of);
    std::vector<size_t>& many = std::ranges::max_element(shares, {}, size_of)->second;
    if (many.size() <= few.size() + 1) {
      break;
    }
    moves.push_back({many.back(), poorest});
    few.push_back(many.back());
    many.pop_back();
  }
  return moves;
}

}  // namespace waybill::membership
