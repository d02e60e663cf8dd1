#include "protocols/stomp/frame.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace waybill::stomp {
namespace {

constexpr size_t slot_count = 64;

// A perfect hash of header_names. If a new name collides, this file does not compile.
constexpr size_t slot_of(Bytes name) {
  const size_t first = static_cast<uint8_t>(name.front());
  const size_t last = static_cast<uint8_t>(name.back());
  return (9 * name.size() + 34 * first + last) % slot_count;
}

constexpr auto slots = [] {
  std::array<Header, slot_count> made{};
  made.fill(Header::other);
  for (size_t index = 0; index < header_names.size(); ++index) {
    made[slot_of(header_names[index])] = static_cast<Header>(index);
  }
  return made;
}();
static_assert(std::ranges::count(slots, Header::other) == slot_count - header_names.size());

void trim(Bytes& value) {
  value.remove_prefix(std::min(value.find_first_not_of(' '), value.size()));
}

}  // namespace

Header header_named(Bytes name) {
  const Header header = name.empty() ? Header::other : slots[slot_of(name)];
  return header != Header::other && name_of(header) == name ? header : Header::other;
}

void Frame::add(Bytes name, Bytes value) {
  const Header header = header_named(name);
  if (header == Header::other) {
    if (!find(name)) {
      others_.push_back({name, value});
    }
  } else if (!has(header)) {
    set(header, value);
  }
}

void Frame::trim_values() {
  for (uint32_t left = present_; left != 0; left &= left - 1) {
    trim(values_[std::countr_zero(left)]);
  }
  for (Other& other : others_) {
    trim(other.value);
  }
}

std::unexpected<Error> Frame::missing(Bytes name) const {
  return fail(Errc::command_invalid, "{} must include the '{}' header", name_of(command), name);
}

std::optional<Bytes> Frame::find(Bytes name) const {
  const auto found = std::ranges::find(others_, name, &Other::name);
  return found != others_.end() ? std::optional(found->value) : std::nullopt;
}

Result<bool> Frame::flag(Bytes name, bool otherwise) const {
  const auto value = find(name);
  if (!value) {
    return otherwise;
  }
  if (is_true(*value) || value == "false" || value == "False") {
    return is_true(*value);
  }
  return invalid_header(name, *value, "true or false");
}

std::unexpected<Error> invalid_header(Bytes name, Bytes value, Bytes expected) {
  return fail(Errc::command_invalid, "header '{}' is '{}', but must be {}", name,
              cut_between_characters(value, 64), expected);
}

}  // namespace waybill::stomp
