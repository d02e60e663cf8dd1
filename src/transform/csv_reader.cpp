#include <algorithm>

#include <fmt/format.h>

#include "base/containers.hpp"
#include "base/text.hpp"
#include "transform/charset.hpp"
#include "transform/csv_text.hpp"
#include "transform/decimal.hpp"

namespace waybill::transform {
namespace {

template <typename... Args>
std::unexpected<Error> unreadable(size_t line, fmt::format_string<Args...> format, Args&&... args) {
  return fail(ErrorCode::unreadable_document, "line {}: {}", line,
              fmt::format(format, std::forward<Args>(args)...));
}

std::string advice_on(char separator) {
  return separator == '\t' ? "say separator: tab" : fmt::format("say separator: \"{}\"", separator);
}

class CsvReader {
 public:
  CsvReader(Tree& tree, const CsvReading& reading)
      : tree_(tree), reading_(reading), rest_(tree.source()) {}

  // Returns it as it was spelled.
  Result<std::string> read_head() {
    rest_.remove_suffix(rest_.ends_with('\x1a') ? 1 : 0);  // the end of a file under DOS
    std::string head(take_separator_line());
    for (size_t left = reading_.skipped_lines; left > 0 && !rest_.empty(); --left) {
      take_line();
    }
    if (!reading_.has_header) {
      for (const std::string& name : reading_.columns) {
        columns_.push_back({tree_.keep(name), reading_.respells(name)});
      }
      return head;
    }
    do {
      WAYBILL_TRY(next_row());
    } while (!cells_.empty() && !has_wanted_columns());
    if (cells_.empty() && !reading_.columns.empty()) {
      return fail(ErrorCode::unreadable_document,
                  "no row names the columns {} with '{}' between them; if the file has no header, "
                  "say header: false",
                  shown(fmt::to_string(fmt::join(reading_.columns, ", "))),
                  shown({&separator_, 1}));
    }
    WAYBILL_TRY(take_header());
    return head.append(spelled_);
  }

  // False at the end.
  Result<bool> read_row() {
    WAYBILL_TRY(next_row());
    if (cells_.empty()) {
      return false;
    }
    if (first_line_ == 0) {
      WAYBILL_TRY(check_separator());
      first_line_ = row_line_;
      columns_.resize(is_named() ? columns_.size() : cells_.size(), {{}, reading_.respells({})});
    }
    WAYBILL_TRY(check_width());
    // A title reads as the header of one column, and the table below it as its values.
    if (cells_.size() == 1 && !is_separator_given_) {
      WAYBILL_TRY(check_separator());
    }
    return true;
  }

  Bytes spelled() const { return spelled_; }

  Node& row_node() {
    Filler row(tree_.make(is_named() ? Kind::object : Kind::list, row_line_));
    for (size_t at = 0; at < std::min(cells_.size(), columns_.size()); ++at) {
      const Column& column = columns_[at];
      if (is_named() && column.name.empty()) {
        continue;
      }
      const Bytes text = cells_[at];
      const auto number =
          column.respells && text.contains(',') ? with_point(text, ',') : std::nullopt;
      Node& cell = tree_.make(Kind::text, row_line_, number ? tree_.keep(*number) : text);
      if (number) {
        cell.mark_respelled();
      }
      row.add(cell, column.name);
    }
    return row.node();
  }

 private:
  struct Column {
    Bytes name;
    bool respells;
  };

  bool is_named() const { return reading_.has_header || !reading_.columns.empty(); }

  void take_line() {
    rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<size_t>(1, rest_.size()));
    ++line_;
  }

  // Excel's "sep=;".
  Bytes take_separator_line() {
    const char* start = rest_.data();
    const Bytes line = rest_.substr(rest_.starts_with('"') ? 1 : 0);
    if ((line.starts_with("sep=") || line.starts_with("SEP=")) && line.size() > 5 && line[4] > 0 &&
        !Bytes("\"\r\n").contains(line[4]) &&
        (Bytes("\"\r\n").contains(line[5]) || line[5] == line[4])) {
      separator_ = line[4];
      is_separator_given_ = true;
      take_line();
    }
    return {start, rest_.data()};
  }

  void skip_spaces() {
    while (rest_.starts_with(' ') && separator_ != ' ') {
      rest_.remove_prefix(1);
    }
  }

  bool ends_cell(char letter) const {
    return letter == separator_ || letter == '\n' || letter == '\r';
  }

  Result<Bytes> take_quoted() {
    size_t end = rest_.find('"', 1);
    bool has_quotes = false;
    for (; end != Bytes::npos && rest_.substr(end).starts_with("\"\""); has_quotes = true) {
      end = rest_.find('"', end + 2);
    }
    if (end == Bytes::npos) {
      return unreadable(line_, "a quote is not closed");
    }
    const Bytes text = rest_.substr(1, end - 1);
    line_ += line_after(text) - 1;
    rest_.remove_prefix(end + 1);
    skip_spaces();
    if (!rest_.empty() && !ends_cell(rest_[0])) {
      return unreadable(line_, "a value goes on after its closing quote; {}",
                        usual_separators.contains(rest_[0])
                            ? advice_on(rest_[0])
                            : "a quote inside quotes must be doubled");
    }
    if (!has_quotes) {
      return text;
    }
    std::string single;
    for (size_t at = 0; at < text.size(); at += text[at] == '"' ? 2 : 1) {
      single += text[at];
    }
    return tree_.keep(single);
  }

  // Returns how many were in quotes.
  Result<size_t> take_cells() {
    size_t quoted = 0;
    while (cells_.size() < max_values) {
      const Bytes start = rest_;
      skip_spaces();
      if (rest_.starts_with('"')) {
        const auto text = take_quoted();
        WAYBILL_TRY(text);
        cells_.push_back(*text);
        ++quoted;
      } else {
        const auto* end = std::ranges::find_if(rest_, [&](char each) { return ends_cell(each); });
        const Bytes text(is_padded_ ? rest_.begin() : start.begin(), end);
        cells_.push_back(reading_.trims ? trimmed(text) : text);
        rest_ = {end, rest_.end()};
      }
      if (!rest_.starts_with(separator_)) {
        take_line();
        return quoted;
      }
      rest_.remove_prefix(1);
    }
    return Tree::too_many_values();
  }

  // Leaves no cells at the end.
  Result<> next_row() {
    for (cells_.clear(); !rest_.empty(); cells_.clear()) {
      const char* start = rest_.data();
      row_line_ = line_;
      const auto quoted = take_cells();
      WAYBILL_TRY(quoted);
      spelled_ = {start, rest_.data()};
      // Quotes tell a row of empty values from an empty row, unless the writer quotes everything.
      const bool are_quotes_meant = *quoted > 0 && (*quoted < cells_.size() || *quoted == 1);
      if (are_quotes_meant || !std::ranges::all_of(cells_, is_blank)) {
        break;
      }
    }
    return {};
  }

  static bool is_blank(Bytes cell) { return trimmed(cell).empty(); }

  bool has_wanted_columns() const {
    return std::ranges::all_of(reading_.columns, [&](Bytes name) {
      return std::ranges::find(cells_, name, trimmed) != cells_.end();
    });
  }

  // The first row must not be one that another separator plainly splits.
  Result<> check_separator() const {
    if (!reading_.columns.empty() && cells_.size() >= reading_.columns.size()) {
      return {};
    }
    for (const char other : usual_separators) {
      size_t count = 0;
      bool in_quotes = false;
      for (const char letter : spelled_) {
        in_quotes ^= letter == '"';
        count += letter == other && !in_quotes ? 1 : 0;
      }
      const bool is_plain =
          cells_.size() == 1 || (!is_separator_given_ && count + 1 >= cells_.size());
      if (other != separator_ && count > 0 && is_plain) {
        return unreadable(row_line_, "the values seem to be separated by '{}', not by '{}'; {}",
                          other == '\t' ? "tab" : Bytes(&other, 1), shown({&separator_, 1}),
                          advice_on(other));
      }
    }
    return {};
  }

  Result<> take_header() {
    if (cells_.empty()) {
      spelled_ = {};
      return {};
    }
    WAYBILL_TRY(check_separator());
    first_line_ = row_line_;
    is_padded_ = cells_.size() > 1 && std::all_of(cells_.begin() + 1, cells_.end(),
                                                  [](Bytes cell) { return cell.starts_with(' '); });
    boost::unordered_flat_map<Bytes, bool, TextHash> seen;
    for (const Bytes cell : cells_) {
      const Bytes name = trimmed(cell);
      if (!name.empty() && !seen.emplace(name, true).second) {
        return unreadable(row_line_, "two columns are named '{}'", shown(name));
      }
      columns_.push_back({name, reading_.respells(name)});
    }
    while (!columns_.empty() && columns_.back().name.empty()) {
      columns_.pop_back();
    }
    return {};
  }

  Result<> check_width() const {
    size_t width = cells_.size();
    while (width > columns_.size() && is_blank(cells_[width - 1])) {
      --width;
    }
    if (width > columns_.size() || (width < columns_.size() && !reading_.allows_short_rows)) {
      const bool may_be_title = columns_.size() <= 2 && reading_.has_header;
      const auto* other = std::ranges::find_first_of(spelled_, Bytes(";\t"));
      const std::string advice =
          width < columns_.size() ? "if a row may end early, say short-rows: true"
          : may_be_title          ? "if a title stands above the header, say skip-lines or columns"
                                  : "a value that holds the separator needs quotes";
      return unreadable(row_line_, "the row has {} values, but {} {} columns; {}{}", width,
                        reading_.has_header || !is_named() ? fmt::format("line {} has", first_line_)
                                                           : "the route names",
                        columns_.size(), advice,
                        other != spelled_.end() && !is_separator_given_
                            ? ", and perhaps " + advice_on(*other)
                            : "");
    }
    for (size_t at = 0; at < width && is_named(); ++at) {
      if (columns_[at].name.empty() && !is_blank(cells_[at])) {
        return unreadable(row_line_, "column {} has a value, but line {} gives it no name", at + 1,
                          first_line_);
      }
    }
    return {};
  }

  Tree& tree_;
  const CsvReading& reading_;
  Bytes rest_;
  char separator_ = reading_.separator.value_or(',');
  bool is_separator_given_ = reading_.separator.has_value();
  bool is_padded_ = false;  // the header has a space after every separator
  size_t line_ = 1;
  size_t first_line_ = 0;  // of the row that set the width
  std::vector<Column> columns_;
  // The current row.
  size_t row_line_ = 0;
  Bytes spelled_;
  std::vector<Bytes> cells_;
};

// Calls `take` at each row, and returns the head.
template <typename Take>
Result<std::string> read_rows(Tree& tree, const CsvReading& reading, Take take) {
  CsvReader reader(tree, reading);
  auto head = reader.read_head();
  while (head) {
    const auto has_row = reader.read_row();
    WAYBILL_TRY(has_row);
    if (!*has_row) {
      break;
    }
    take(reader);
    if (tree.is_full()) {
      return Tree::too_many_values();
    }
  }
  return head;
}

}  // namespace

bool CsvDialect::respells(Bytes column) const {
  return decimal != '.' &&
         (decimal_columns.empty() || std::ranges::count(decimal_columns, column) > 0);
}

Result<const Node*> read_csv(Tree& tree, const CsvReading& reading) {
  Filler rows(tree.make(Kind::list, 1));
  WAYBILL_TRY(read_rows(tree, reading, [&](CsvReader& reader) { rows.add(reader.row_node()); }));
  return &rows.node();
}

Result<CsvLines> read_csv_lines(Tree& tree, const CsvReading& reading) {
  std::vector<Bytes> rows;
  auto head =
      read_rows(tree, reading, [&](CsvReader& reader) { rows.push_back(reader.spelled()); });
  WAYBILL_TRY(head);
  return CsvLines{std::move(*head), std::move(rows)};
}

}  // namespace waybill::transform
