// Objects of an answer as the rows of a table, or of a JSON list. One thread.
#pragma once

#include "remote/terminal.hpp"
#include "remote/values.hpp"

namespace waybill::remote {

using Columns = std::vector<std::string>;
using Rows = std::span<const json::value* const>;

// A field is shown as a time if its name says that it is one.
std::string cell(const json::value& value, std::string_view column);

// Also aligns the table's columns of numbers, so the table must have its heading.
std::vector<std::string> cells_of(const json::value& row, const Columns& columns, Table& table);

std::string as_table(Rows rows, const Columns& columns);
std::string as_table(const json::array& rows, const Columns& columns);
// With no columns, every field.
std::string as_json(Rows rows, const Columns& columns = {});

}  // namespace waybill::remote
