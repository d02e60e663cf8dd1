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

bool asks_for_repeats(const Field& header) {
  return (header.name == instruction::scheduled_repeat && number_in(header).value_or(0) != 0) ||
         (header.name == instruction::scheduled_cron && !header.value.empty());
}

}  // namespace

Result<Time> due_time(const Publication& publication, Time now) {
  Time due = now;
  for (const Field& header : publication.properties().headers()) {
    if (asks_for_repeats(header)) {
      return fail(Errc::not_implemented,
                  "the header {} is not supported: a scheduled message is delivered once",
                  header.name);
    }
    const bool is_relative =
        header.name == instruction::delay || header.name == instruction::scheduled_delay;
    if ((!is_relative && header.name != instruction::scheduled) || header.is_void()) {
      continue;
    }
    const auto from = is_relative ? 0 : milliseconds_of(now);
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

void remove_scheduled_delay(Publication& publication) {
  Properties properties = publication.properties();
  if (properties.headers().find(instruction::scheduled_delay)) {
    const TableWriter headers(properties.headers(), {instruction::scheduled_delay});
    properties.set(Property::headers, headers.bytes());
    publication.replace_properties(properties);
  }
}

void negate_delay(Publication& publication) {
  Properties properties = publication.properties();
  const Field asked = properties.headers()[instruction::delay];
  const int64_t negated = -std::llround(std::max(number_in(asked).value_or(0), 0.0));
  if (negated >= 0) {
    return;
  }
  // No wider than it must be: some clients read a 64-bit integer as unsigned.
  TableWriter headers(properties.headers(), {instruction::delay});
  std::array<char, sizeof(int32_t)> narrow{};
  put_big(narrow.data(), static_cast<uint32_t>(negated));
  if (asked.is_text()) {
    headers.text(asked.name, std::to_string(negated));
  } else if (asked.type != 'l' && negated >= INT32_MIN) {
    headers.add({asked.name, 'I', {narrow.data(), narrow.size()}});
  } else {
    headers.integer(asked.name, negated);
  }
  properties.set(Property::headers, headers.bytes());
  publication.replace_properties(properties);
}

}  // namespace waybill::engine
