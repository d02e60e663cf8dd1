#include "metrics/rows.hpp"

#include <algorithm>
#include <charconv>

#include <boost/json/value.hpp>
#include <fmt/format.h>

namespace waybill::metrics {
namespace {

// A label's name never starts with a digit.
Row unpack_row(Bytes line) {
  Row row;
  uint64_t figure = 0;
  for (auto read = std::from_chars(line.begin(), line.end(), figure); read.ec == std::errc();
       read = std::from_chars(line.begin(), line.end(), figure)) {
    row.figures.push_back(figure);
    line = {read.ptr + 1, line.end()};
  }
  row.labels = line;
  return row;
}

}  // namespace

void pack_row(std::string& out, std::span<const uint64_t> figures,
              std::initializer_list<Label> labels) {
  for (const uint64_t figure : figures) {
    const fmt::format_int digits(figure);
    out.append(digits.data(), digits.size()).push_back(' ');
  }
  append_labels(out, labels);
  out.push_back('\n');
}

std::vector<Row> unpack_rows(const boost::json::value* texts) {
  if (texts == nullptr) {
    return {};
  }
  std::vector<Bytes> lines;
  for (const boost::json::value& text : texts->as_array()) {
    for (Bytes rest = text.as_string(); !rest.empty();) {
      rest.remove_prefix(lines.emplace_back(rest.substr(0, rest.find('\n'))).size() + 1);
    }
  }
  std::vector<Row> all(lines.size());
  std::ranges::transform(lines, all.begin(), unpack_row);
  std::ranges::sort(all, {}, &Row::labels);
  std::vector<Row> rows;
  rows.reserve(all.size());
  for (Row& row : all) {
    if (rows.empty() || rows.back().labels != row.labels) {
      rows.push_back(std::move(row));
    } else {
      auto& sum = rows.back().figures;
      std::ranges::transform(sum, row.figures, sum.begin(), std::plus());
    }
  }
  return rows;
}

}  // namespace waybill::metrics
