#include "base/quantities.hpp"

#include <array>
#include <cmath>
#include <ctime>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "base/text.hpp"

namespace waybill {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

constexpr std::array binary_sizes{Unit{"B", 1}, Unit{"KiB", 0x1p10}, Unit{"MiB", 0x1p20},
                                  Unit{"GiB", 0x1p30}, Unit{"TiB", 0x1p40}};
constexpr std::array decimal_sizes{Unit{"", 1}, Unit{"KB", 1e3}, Unit{"MB", 1e6}, Unit{"GB", 1e9},
                                   Unit{"TB", 1e12}};
constexpr std::array durations{Unit{"ms", 1},     Unit{"s", 1e3},    Unit{"m", 60e3},
                               Unit{"min", 60e3}, Unit{"h", 3600e3}, Unit{"d", 86400e3}};

std::optional<int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
  const std::string whole = boost::trim_copy(std::string(text));
  const size_t digits = std::min(whole.find_first_not_of("0123456789."), whole.size());
  const auto number = parse_number<double>(whole.substr(0, digits));
  const std::string name = boost::trim_copy(whole.substr(digits));
  for (const Unit& unit : units) {
    if (number && boost::iequals(unit.name, name) && *number * unit.factor < 0x1p53) {
      return std::llround(*number * unit.factor);
    }
  }
  return std::nullopt;
}

}  // namespace

Result<uint64_t> parse_size(std::string_view text) {
  for (const auto& units : {binary_sizes, decimal_sizes}) {
    if (const auto size = parse_quantity(text, units)) {
      return *size;
    }
  }
  return fail(Errc::malformed, R"("{}" is not a size such as "512KiB", "16MiB" or "2GB")", text);
}

Result<Duration> parse_duration(std::string_view text) {
  if (const auto milliseconds = parse_quantity(text, durations)) {
    return Duration(*milliseconds);
  }
  return fail(Errc::malformed, R"("{}" is not a time such as "500ms", "30s", "5m", "2h" or "7d")",
              text);
}

Result<Time> parse_time(std::string_view text) {
  using namespace std::chrono;
  if (const auto count = parse_number<int64_t>(text); count && *count >= 0) {
    return Time(Duration(*count));
  }
  const std::string whole(text);
  const char* rest = whole.c_str();
  std::tm parts{};
  const auto take = [&](const char* format) {
    std::tm more = parts;
    const char* after = strptime(rest, format, &more);
    if (after != nullptr) {
      parts = more;
      rest = after;
    }
    return after != nullptr;
  };
  const bool has_day = take("%Y-%m-%d");
  double fraction = 0;
  if (take("T%H:%M") || take(" %H:%M")) {
    if (take(":%S") && *rest == '.') {
      rest = std::from_chars(rest, &whole.back() + 1, fraction, std::chars_format::fixed).ptr;
    }
    take("%z");
  }
  const year_month_day date{year(parts.tm_year + 1900), month(parts.tm_mon + 1),
                            day(parts.tm_mday)};
  if (!has_day || rest != whole.c_str() + whole.size() || !date.ok() || date.year() < 1970y) {
    return fail(Errc::malformed,
                R"("{}" is not a time such as "2027-01-02" or "2027-01-02T09:30:00+05:00")", text);
  }
  return sys_days(date) + hours(parts.tm_hour) + minutes(parts.tm_min) +
         seconds(parts.tm_sec - parts.tm_gmtoff) + Duration(std::llround(fraction * 1000));
}

std::string format_size(uint64_t bytes) {
  Unit largest = binary_sizes.front();
  for (const Unit& unit : binary_sizes) {
    largest = static_cast<double>(bytes) >= unit.factor ? unit : largest;
  }
  const double tenths = std::round(10 * static_cast<double>(bytes) / largest.factor);
  return fmt::format("{:g} {}", tenths / 10, largest.name);
}

}  // namespace waybill
