#include "remote/rows.hpp"

namespace waybill::remote {
namespace {

bool is_time(std::string_view column) {
  return column == "timestamp" || column == "since" || column == "until" || column.ends_with("_at");
}

}  // namespace

std::string cell(const json::value& value, std::string_view column) {
  if (value.is_int64() && is_time(column)) {
    return local_time(value.get_int64());
  }
  if (value.is_array()) {
    std::string joined;
    for (const json::value& item : items(value)) {
      joined += joined.empty() ? "" : ",";
      joined += text_of(item);
    }
    return joined;
  }
  return value.is_object() && value.get_object().empty() ? "" : text_of(value);
}

std::vector<std::string> cells_of(const json::value& row, const Columns& columns, Table& table) {
  std::vector<std::string> cells;
  for (const std::string& column : columns) {
    const json::value& value = field(row, column);
    if (value.is_number() && !is_time(column)) {
      table.align_right(cells.size());
    }
    cells.push_back(cell(value, column));
  }
  return cells;
}

std::string as_table(Rows rows, const Columns& columns) {
  Table table;
  table.add(columns);
  for (const json::value* row : rows) {
    table.add(cells_of(*row, columns, table));
  }
  return table.text();
}

std::string as_table(const json::array& rows, const Columns& columns) {
  std::vector<const json::value*> each;
  each.reserve(rows.size());
  for (const json::value& row : rows) {
    each.push_back(&row);
  }
  return as_table(Rows(each), columns);
}

std::string as_json(Rows rows, const Columns& columns) {
  json::array array;
  for (const json::value* row : rows) {
    json::value& copy = array.emplace_back(columns.empty() ? *row : json::object());
    for (const std::string& column : columns) {
      copy.get_object()[column] = field(*row, column);
    }
  }
  return indented_json(std::move(array));
}

}  // namespace waybill::remote
