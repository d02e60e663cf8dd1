#include "metrics/exposition.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/encodings.hpp"
#include "base/text.hpp"

namespace waybill::metrics {
namespace {

bool needs_no_escape(char letter) {
  return static_cast<uint8_t>(letter) >= ' ' && letter != '\x7f' && letter != '"' && letter != '\\';
}

// The format would take most control characters as they are, but those who show a label may not.
void append_value(std::string& out, Bytes value) {
  if (std::ranges::all_of(value, needs_no_escape) && is_utf8(value)) [[likely]] {
    out.append(value);
    return;
  }
  for (const char letter : to_valid_utf8(escape_controls(value))) {
    out.append(needs_no_escape(letter) ? 0 : 1, '\\').push_back(letter);
  }
}

}  // namespace

void append_labels(std::string& out, std::initializer_list<Label> labels) {
  for (const Label& label : labels) {
    out.append(&label == labels.begin() ? "" : ",").append(label.first).append("=\"");
    append_value(out, label.second);
    out.push_back('"');
  }
}

std::string labels_of(std::initializer_list<Label> labels) {
  std::string text;
  append_labels(text, labels);
  return text;
}

void Exposition::begin(Bytes name, Bytes help, Bytes type) {
  if (type.empty()) {
    type = name.ends_with("_total") ? "counter" : "gauge";
  }
  name_ = fmt::format("waybill_{}", name);
  heading_ = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
}

void Exposition::add(Bytes labels, uint64_t value, Bytes suffix) {
  const fmt::format_int digits(value);
  put(suffix, labels, {digits.data(), digits.size()});
}

void Exposition::add_seconds(Bytes labels, uint64_t milliseconds, Bytes suffix) {
  put(suffix, labels, fmt::format("{}.{:03}", milliseconds / 1000, milliseconds % 1000));
}

void Exposition::put(Bytes suffix, Bytes labels, Bytes value) {
  text_.append(heading_).append(name_).append(suffix);
  heading_.clear();
  if (!labels.empty()) {
    text_.append(1, '{').append(labels).push_back('}');
  }
  text_.append(1, ' ').append(value).push_back('\n');
}

}  // namespace waybill::metrics
