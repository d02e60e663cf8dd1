#include "engine/delay.hpp"

#include <cmath>

#include "base/text.hpp"

namespace waybill::engine {
namespace {

// Text too, since some protocols have no other headers.
std::optional<double> number_in(const Field& field) {
  if (const auto whole = field.integer()) {
    return static_cast<double>(*whole);
  }
  return field.is_text() ? parse_number<double>(field.value) : field.real();
}

}  // namespace

Result<Time> due_time(const Publication& publication, Time now) {
  Time due = now;
  for (const Field& header : publication.properties().headers()) {
    const bool is_relative = header.name == instruction::delay;
    if ((!is_relative && header.name != instruction::scheduled) || header.is_void()) {
      continue;
    }
    const auto from = is_relative ? 0 : now.time_since_epoch().count();
    const double delay = number_in(header).value_or(NAN) - static_cast<double>(from);
    if (std::isnan(delay) || delay > max_ttl_ms) {
      return fail(Errc::precondition_failed,
                  "the header {} must be a number of milliseconds{}, at most ten years ahead, and "
                  "not '{}'",
                  header.name, is_relative ? "" : " since 1970",
                  cut_between_characters(header.to_text(), 64));
    }
    due = std::max(due, now + Duration(std::llround(std::max(delay, 0.0))));
  }
  return due;
}

void negate_delay(Publication& publication) {
  Properties properties = publication.properties();
  if (const double delay = number_in(properties.headers()[instruction::delay]).value_or(0);
      delay > 0) {
    TableWriter headers(properties.headers(), {instruction::delay});
    headers.integer(instruction::delay, -std::llround(delay));
    properties.set(Property::headers, headers.bytes());
    publication.replace_properties(properties);
  }
}

}  // namespace waybill::engine
