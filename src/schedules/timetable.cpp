#include "schedules/timetable.hpp"

#include "base/quantities.hpp"

namespace waybill::schedules {
namespace {

// So that weeks start on a Sunday.
constexpr Duration first_sunday = std::chrono::days(3);

Duration offset_at(Time time, const TimeZone& zone) {
  constexpr size_t without_offset = std::string_view("2027-01-02T09:30:47").size();
  const Time second = std::chrono::floor<std::chrono::seconds>(time);
  return parse_time(zone.format(second).substr(0, without_offset)).value_or(second) - second;
}

}  // namespace

Time next_time(Time after, Duration every, Duration at, const TimeZone& zone) {
  const Duration offset = offset_at(after, zone);
  const Duration since_first = after.time_since_epoch() + offset - first_sunday - at;
  const Time next = after + every - since_first % every;
  // Across a change of the clocks, a daily run keeps its time of day, and an hourly one its pace.
  // A time of day that is skipped, or comes twice, still has one run.
  const Duration shift = offset_at(next, zone) - offset;
  const bool keeps_time_of_day = every >= 24h && offset_at(next - shift, zone) == offset + shift;
  const Time due = keeps_time_of_day ? next - shift : next;
  return due > after ? due : next;
}

}  // namespace waybill::schedules
