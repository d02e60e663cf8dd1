#include "operations/status.hpp"

#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>

#include "base/text.hpp"

namespace waybill::operations {
namespace {

json::object describe(const Figures& figures) {
  return {figures.begin(), figures.end()};
}

json::object describe(const Tally& tally) {
  json::object counts;
  for (size_t index = 0; index < state_names.size(); ++index) {
    counts[state_names.at(index)] = tally.counts.at(index);
  }
  return {
      {"state", name_of(tally.state)}, {"counts", counts}, {"figures", describe(tally.figures)}};
}

json::object describe(const Member& member) {
  json::object described{{"name", member.name},
                         {"description", ""},
                         {"groups", json::array()},
                         {"state", name_of(member.state())},
                         {"figures", describe(member.figures)}};
  for (const auto& [key, value] : member.facts) {
    described[key] = value;
  }
  json::array& problems = described["problems"].emplace_array();
  for (const Problem& problem : member.problems) {
    json::object one{{"code", problem.code}, {"state", name_of(problem.state)}};
    one.insert(problem.facts.begin(), problem.facts.end());
    problems.push_back(std::move(one));
  }
  return described;
}

// How many members have each, the gravest and then the commonest first.
json::array count_problems(const Tile& tile) {
  std::multimap<std::pair<State, uint64_t>, Bytes, std::greater<>> ordered;
  for (const auto& [problem, count] : tile.problems) {
    ordered.emplace(std::pair(problem.first, count), problem.second);
  }
  json::array described;
  for (const auto& [rank, code] : ordered) {
    described.push_back({{"code", code}, {"state", name_of(rank.first)}, {"count", rank.second}});
  }
  return described;
}

// The worst sorts first. Only among parked messages does a size make one worse.
using Rank = std::tuple<int, int64_t, Bytes>;

Rank rank_of(const Tile& tile, State state, const Figures& figures, Bytes name) {
  const uint64_t size = tile.id == "parked" ? figures.at("parked") : 0;
  return {-std::to_underlying(state), -static_cast<int64_t>(size), name};
}

json::object describe(const Tile& tile, const Shown& shown) {
  const auto& [most, only, tiles] = shown;
  json::object described{{"id", tile.id}};
  const json::object tally = describe(tile.tally);
  described.insert(tally.begin(), tally.end());
  described["problems"] = count_problems(tile);

  std::map<Rank, const Group*> groups;
  for (const auto& [name, group] : tile.groups) {
    groups[rank_of(tile, group.tally.state, group.tally.figures, name)] = &group;
  }
  json::array& worst_groups = described["groups"].emplace_array();
  for (const auto& [rank, group] : groups | std::views::take(most)) {
    json::object one = describe(group->tally);
    one["name"] = std::get<Bytes>(rank);
    one["description"] = group->description;
    worst_groups.push_back(std::move(one));
  }

  std::multimap<Rank, const Member*> members;
  for (const Member& member : tile.members) {
    if (!only || member.name == *only) {
      members.emplace(rank_of(tile, member.state(), member.figures, member.name), &member);
    }
  }
  json::array& worst_members = described["members"].emplace_array();
  for (const auto& [rank, member] : members | std::views::take(most)) {
    worst_members.push_back(describe(*member));
  }
  return described;
}

}  // namespace

void Tally::add(State its, const Figures& more) {
  state = std::max(state, its);
  ++counts.at(std::to_underlying(its));
  for (const auto& [name, figure] : more) {
    figures[name] += figure;
  }
}

void Tile::add(Member member) {
  tally.add(member.state(), member.figures);
  std::set<Bytes> counted;
  for (const Problem& problem : member.problems) {
    problems[{problem.state, problem.code}] += counted.insert(problem.code).second ? 1 : 0;
  }
  members.push_back(std::move(member));
}

// A monitor that misspelt one would be told for ever that all is well.
Result<> Status::check_shown() const {
  const std::array<Bytes, 5> ids{shops.id, central.id, brokers.id, storage.id, parked.id};
  std::vector<std::string> asked;
  if (shown.tiles) {
    boost::split(asked, *shown.tiles, [](char letter) { return letter == ','; });
  }
  for (const std::string& id : asked) {
    if (std::ranges::find(ids, trimmed(id)) == ids.end()) {
      return fail(Errc::malformed, "there is no tile '{}'; they are {}", id, fmt::join(ids, ", "));
    }
  }
  return {};
}

json::object Status::to_json() const {
  State worst = State::ok;
  json::array tiles;
  for (const Tile* tile : {&shops, &central, &brokers, &storage, &parked}) {
    if (shown.has(tile->id)) {
      worst = std::max(worst, tile->tally.state);
      tiles.push_back(describe(*tile, shown));
    }
  }
  json::object described{{"state", name_of(worst)}, {"timestamp", milliseconds_of(time)}};
  described["tiles"] = std::move(tiles);
  return described;
}

}  // namespace waybill::operations
