// What is done on a timetable, for those who act on it. The engine's thread only.
#pragma once

#include "definitions/buckets.hpp"

namespace waybill::definitions {

struct Schedule {
  enum class Does : uint8_t { backup, expire_journeys, expire_files, vacuum };

  std::string name;
  Does does = Does::backup;
  bool is_enabled = true;
  Duration every{};
  Duration at{};  // a time of day on which the runs fall
  // For a backup.
  size_t keep = 0;
  std::optional<S3Place> s3;

  bool operator==(const Schedule&) const = default;
};

// As an item has it.
Bytes name_of(Schedule::Does does);

// The built-in ones exist whether or not they are defined, and removing one resets it.
const Kind& schedules();
// The built-in ones first.
std::vector<Item> all_schedules(engine::Engine& engine);
Schedule schedule_of(const Item& item);

}  // namespace waybill::definitions
