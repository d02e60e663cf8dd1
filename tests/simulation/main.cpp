// Runs seeded scenarios of the real engine and storage on a fake machine.
#include <CLI/CLI.hpp>

#include "base/log.hpp"
#include "simulation/scenario.hpp"
#include "simulation/succession.hpp"

namespace {

using namespace waybill;
using simulation::Sabotage;
using Seat = storage::Rider::Seat;

int run(int argc, char** argv) {
  const std::map<std::string, Sabotage> sabotages{
      {"", {}},
      {"sync", {{.skips_syncs = true}}},
      {"directory-sync", {{.skips_directory_syncs = true}}},
      {"relocation-copy", {{.skips_relocation_copies = true}}},
      {"manifest-sync", {{.deletes_before_publishing = true}}},
      {"filter-rider", {.unseated = Seat::duplicates}},
      {"job-rider", {.unseated = Seat::jobs}},
      {"trace-rider", {.unseated = Seat::trace}},
      {"fence", {.database = {.skips_fence = true}}},
      {"fresh-write", {.database = {.skips_fresh_write = true}}}};
  uint64_t first = 1;
  uint64_t count = 1000;
  std::string sabotage;
  CLI::App app("Runs the engine and its storage against a model", "./dev simulate");
  app.add_option("--seeds", count, "How many seeds to run (1000)");
  app.add_option("--first", first, "The first of them (1)");
  const CLI::Option* replay = app.add_option("--seed", first, "Replay one seed, with its log");
  app.add_option("--sabotage", sabotage, "Leave out a step, and succeed only if that is noticed")
      ->check(CLI::IsMember(sabotages));
  CLI11_PARSE(app, argc, argv);

  const bool narrates = replay->count() > 0;
  set_log_level(narrates ? LogLevel::debug : LogLevel::off);
  count = narrates ? 1 : count;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    try {
      simulation::Succession(seed, sabotages.at(sabotage).database, narrates).run();
      simulation::Scenario(seed, sabotages.at(sabotage), narrates).run();
    } catch (const simulation::Violation& violation) {
      fmt::print("seed {}: {}\n", seed, violation.what());
      return sabotage.empty() ? 1 : 0;
    }
  }
  fmt::print("{} seeds from {} found nothing wrong\n", count, first);
  return sabotage.empty() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  return run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
