#include <algorithm>
#include <span>

#include "base/containers.hpp"
#include "base/text.hpp"
#include "transform/csv_text.hpp"
#include "transform/decimal.hpp"
#include "transform/json_text.hpp"

namespace waybill::transform {
namespace {

constexpr size_t max_name_size = 4 * kib;

bool is_declaration(const Node& member) {
  return member.name() == "@xmlns" || member.name().starts_with("@xmlns:");
}

// The innermost of objects that only wrap another.
const Node& unwrapped(const Node& node) {
  const Node* inner = nullptr;
  for (const Node& member : node) {
    if (!is_declaration(member) && std::exchange(inner, &member) != nullptr) {
      return node;  // NOLINT(bugprone-return-const-ref-from-parameter): it lives in a tree
    }
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): nodes live in their tree
  return node.is_object() && inner != nullptr && !inner->is_scalar() ? unwrapped(*inner) : node;
}

// Not those inside another.
void find_lists(const Node& node, std::vector<const Node*>& lists) {
  if (node.is_list()) {
    return lists.push_back(&node);
  }
  for (const Node& member : node) {
    find_lists(member, lists);
  }
}

class CsvWriter {
 public:
  CsvWriter(Format from, const CsvWriting& writing, size_t max_size)
      : from_(from), writing_(writing), max_size_(max_size) {}

  Result<std::string> write(const Node& top) {
    WAYBILL_TRY(find_rows(top));
    WAYBILL_TRY(writing_.columns.empty() ? flatten_rows() : select_columns());
    const bool has_names = rows_.empty() || !rows_[0]->is_list() || !writing_.columns.empty();
    if (writing_.has_header && has_names && !names_.empty()) {
      for (const std::string& name : names_) {
        write_cell(name, &name == names_.data());
      }
      out_ += writing_.newline;
    }
    is_in_header_ = false;
    for (size_t row = 0; row < rows_.size() && !names_.empty(); ++row) {
      WAYBILL_TRY(write_row(row));
    }
    return std::move(out_);
  }

 private:
  struct Cell {
    size_t column;
    const Node* value;
  };

  Result<> find_rows(const Node& top) {
    if (writing_.rows) {
      writing_.rows->find_items(top, from_, rows_);
      return writing_.rows->expect_in(top, from_);
    }
    const Node& inner = unwrapped(top);
    std::vector<const Node*> lists;
    find_lists(inner, lists);
    if (lists.size() > 1 && !writing_.nests_json) {
      return fail(ErrorCode::step_failed,
                  "line {}: both '{}' and '{}' are lists; say with 'rows' which makes the rows",
                  lists[1]->line(), shown(lists[0]->name()), shown(lists[1]->name()));
    }
    const bool is_wrapped = lists.size() == 1 && lists[0] != &inner;
    if (inner.is_list() || (is_wrapped && lists[0]->size() > 0)) {
      Path().find_items(*lists[0], Format::json, rows_);
      around_ = is_wrapped ? &inner : nullptr;
    } else if (from_ != Format::xml || &inner != &top || top.size() != 1 ||
               !trimmed(top.first()->text()).empty()) {  // <rows/> has none
      rows_.push_back(&inner);
    }
    list_ = lists.size() == 1 ? lists[0] : nullptr;
    return {};
  }

  Result<> select_columns() {
    std::vector<Path> paths;
    for (Bytes column : writing_.columns) {
      paths.push_back(Path::parse(column).value_or(Path::of_member(column)));
      while (column.starts_with("../") || column.starts_with('/')) {
        column.remove_prefix(column.find('/') + 1);
      }
      names_.emplace_back(column);
    }
    Deadline deadline(max_size_ / 8);
    std::vector<const Node*> found;
    for (const Node* row : rows_) {
      for (size_t column = 0; column < paths.size(); ++column) {
        found.clear();
        if (row->is_list()) {
          if (column < row->size()) {
            found.push_back(&*std::next(row->begin(), static_cast<ptrdiff_t>(column)));
          }
        } else if (const Node* named = row->find(writing_.columns[column])) {
          found.push_back(named);
        } else {
          WAYBILL_TRY(deadline.spend(paths[column].find(*row, from_, found)));
        }
        WAYBILL_TRY(deadline.spend(row->size()));
        if (found.size() > 1) {
          return fail(ErrorCode::step_failed, "line {}: the column '{}' finds {} values",
                      found[1]->line(), writing_.columns[column], found.size());
        }
        if (!found.empty()) {
          WAYBILL_TRY(add_cell(column, without_attributes(*found[0])));
        }
      }
      row_ends_.push_back(cells_.size());
    }
    return {};
  }

  Result<> flatten_rows() {
    std::string name;
    if (around_ != nullptr) {
      WAYBILL_TRY(flatten(*around_, name));
      shared_ = std::exchange(cells_, {});
    }
    for (const Node* row : rows_) {
      // XML cannot tell one row from a nested object, so its columns are named alike for both.
      name = from_ == Format::xml || !row->is_object() ? list_name_ : "";
      size_t place = 0;
      if (!row->is_list()) {
        WAYBILL_TRY(flatten(*row, name));
      }
      for (auto item = row->begin(); row->is_list() && item != Node::end(); ++item) {
        name = std::to_string(++place);
        WAYBILL_TRY(flatten(*item, name));
      }
      row_ends_.push_back(cells_.size());
    }
    return {};
  }

  Result<> flatten(const Node& node, std::string& name) {
    if (name.size() > max_name_size) {
      return fail(ErrorCode::step_over_limit, "line {}: a column's name has more than {} bytes",
                  node.line(), max_name_size);
    }
    if (&node == list_) {
      list_name_ = name;
      return {};
    }
    if (!node.is_object()) {
      return add_cell(column_named(name.empty() ? "value" : Bytes(name)), node);
    }
    const size_t size = name.size();
    for (const Node& member : node) {
      if (size == 0 || member.name() != "#text") {
        name.append(size > 0 ? "/" : "").append(member.name());
      }
      if (from_ != Format::xml || !is_declaration(member)) {
        WAYBILL_TRY(flatten(member, name));
      }
      name.resize(size);
    }
    return {};
  }

  size_t column_named(Bytes name) {
    // Rows are mostly alike.
    const size_t next = cells_.empty() ? 0 : cells_.back().column + 1;
    if (next < names_.size() && names_[next] == name) {
      return next;
    }
    if (const auto found = columns_.find(name); found != columns_.end()) {
      return found->second;
    }
    names_size_ += name.size();
    columns_.emplace(std::string(name), names_.size());
    names_.emplace_back(name);
    return names_.size() - 1;
  }

  Result<> add_cell(size_t column, const Node& value) {
    if (!value.is_scalar() && !writing_.nests_json) {
      return fail(ErrorCode::step_failed,
                  "line {}: '{}' holds several values, and a cell holds one; say which list makes "
                  "the 'rows', choose the 'columns', or say nested: json",
                  value.line(), shown(names_[column]));
    }
    cells_.push_back({column, &value});
    return names_size_ + cells_.size() <= max_size_ ? Result<>() : too_large(max_size_);
  }

  Result<> write_row(size_t row) {
    values_.assign(names_.size(), nullptr);
    const auto own =
        std::span(cells_).first(row_ends_[row]).subspan(row > 0 ? row_ends_[row - 1] : 0);
    for (const auto cells : {std::span(shared_), own}) {
      for (const auto& [column, value] : cells) {
        if (std::exchange(values_[column], value) != nullptr) {
          return fail(ErrorCode::step_failed,
                      "line {}: two values belong in the column '{}'; choose 'rows' or 'columns'",
                      value->line(), shown(names_[column]));
        }
      }
    }
    const size_t start = out_.size();
    for (size_t column = 0; column < values_.size(); ++column) {
      WAYBILL_TRY(write_value(values_[column], column));
    }
    // Or a reader would skip it as an empty row.
    if (out_.size() - start == values_.size() - 1) {
      out_.insert(start, "\"\"");
    }
    out_ += writing_.newline;
    return {};
  }

  Result<> write_value(const Node* value, size_t column) {
    Bytes text = value != nullptr ? value->text() : "";
    std::string spelled;
    if (value != nullptr && !value->is_scalar()) {
      WAYBILL_TRY(write_json(*value, max_size_, spelled));
      text = spelled;
    } else if (writing_.decimal != '.' && text.contains('.') && writing_.respells(names_[column]) &&
               with_point(text, '.') == text) {
      spelled = text;
      std::ranges::replace(spelled, '.', writing_.decimal);
      text = spelled;
    }
    write_cell(text, column == 0);
    return out_.size() <= max_size_ ? Result<>() : too_large(max_size_);
  }

  void write_cell(Bytes text, bool is_first) {
    if (!is_first) {
      out_ += separator_;
    }
    if (text.empty()) {
      return;
    }
    const bool is_guarded = writing_.guards_formulas && Bytes("=+-@\t\r").contains(text[0]) &&
                            !with_point(text, writing_.decimal);
    // Other separators in the header, or in a lone column, would make a reader doubt ours.
    const auto is_special = [&](char letter) {
      return letter == separator_ || letter == '"' || letter == '\n' || letter == '\r' ||
             ((is_in_header_ || names_.size() == 1) && usual_separators.contains(letter));
    };
    const bool is_quoted = std::ranges::any_of(text, is_special) || trimmed(text) != text;
    out_.append(is_quoted ? 1 : 0, '"').append(is_guarded ? 1 : 0, '\'');
    for (size_t quote = 0; is_quoted && (quote = text.find('"')) != Bytes::npos;) {
      out_.append(text.substr(0, quote + 1)) += '"';
      text.remove_prefix(quote + 1);
    }
    out_.append(text).append(is_quoted ? 1 : 0, '"');
  }

  Format from_;
  const CsvWriting& writing_;
  size_t max_size_;
  char separator_ = writing_.separator.value_or(',');
  std::vector<const Node*> rows_;
  // The object around the list of rows, whose other fields each row repeats.
  const Node* around_ = nullptr;
  const Node* list_ = nullptr;
  std::string list_name_;
  std::vector<Cell> shared_;
  std::vector<std::string> names_;
  size_t names_size_ = 0;
  TextMap<size_t> columns_;
  std::vector<Cell> cells_;
  std::vector<size_t> row_ends_;
  std::vector<const Node*> values_;
  std::string out_;
  bool is_in_header_ = true;
};

}  // namespace

Result<std::string> write_csv(const Node& top, Format from, const CsvWriting& writing,
                              size_t max_size) {
  return CsvWriter(from, writing, max_size).write(top);
}

}  // namespace waybill::transform
