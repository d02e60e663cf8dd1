#include "migration/findings.hpp"

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>

#include "base/quantities.hpp"
#include "base/text.hpp"

namespace waybill::migration {

void Findings::leave_out(const Element& where, Bytes what, Bytes why) {
  std::string line = escape_controls(fmt::format("{}: {}: {}", where.place, what, why));
  if (std::ranges::count(left_out_, line) == 0) {
    left_out_.push_back(std::move(line));
  }
}

void Findings::refuse(const Element& where, Bytes why) {
  if (!mistake_) {
    mistake_ = fail(Errc::malformed, "{}: <{}> {}", where.place, where.name, why).error();
  }
}

void Findings::refuse_value(const Element& where, Bytes text, Bytes wanted) {
  refuse(where,
         text.contains("${")
             ? fmt::format("has '{}'; give that property a value in the environment", text)
             : fmt::format("needs {}, and has '{}'", wanted, cut_between_characters(text, 80)));
}

std::string Findings::name(const Element& where, std::string text) {
  if (text.empty() || text.size() > UINT8_MAX || text.contains("${")) {
    refuse_value(where, text, "a name of 1 to 255 bytes");
  }
  return text;
}

bool Findings::flag(const Element& where, Bytes text, bool fallback) {
  const bool is_true = boost::iequals(text, "true");
  if (!text.empty() && !is_true && !boost::iequals(text, "false")) {
    refuse_value(where, text, "true or false");
  }
  return text.empty() ? fallback : is_true;
}

int64_t Findings::number(const Element& where, Bytes text, int64_t fallback) {
  const auto parsed = parse_number<int64_t>(text.substr(text.starts_with('+') ? 1 : 0));
  if (!parsed && !text.empty()) {
    refuse_value(where, text, "a whole number");
  }
  return std::max<int64_t>(parsed.value_or(fallback), -1);
}

// In Artemis, K, KB and KiB are all 1,024.
int64_t Findings::size(const Element& where, Bytes text) {
  const size_t unit = text.find_first_of("kKmMgG");
  if (unit == Bytes::npos) {
    return number(where, text.substr(0, text.find_last_not_of("bB ") + 1), -1);
  }
  const auto parsed = parse_size(fmt::format("{}iB", text.substr(0, unit + 1)));
  if (!parsed) {
    refuse_value(where, text, "a size");
  }
  return static_cast<int64_t>(parsed.value_or(0));
}

double Findings::factor(const Element& where) {
  const auto parsed = parse_number<double>(where.text);
  const bool is_fit = parsed && *parsed > 0 && *parsed <= 1e6;
  if (!is_fit) {
    refuse_value(where, where.text, "a number above zero, such as 1.5");
  }
  return is_fit ? *parsed : 1;
}

}  // namespace waybill::migration
