// CSV to a tree, and back. Any thread.
#pragma once

#include "transform/path.hpp"

namespace waybill::transform {

inline constexpr Bytes usual_separators = ",;\t|";

struct CsvDialect {
  std::optional<char> separator;
  char decimal = '.';
  std::vector<std::string> decimal_columns;  // none: all
  bool has_header = true;
  std::vector<std::string> columns;

  bool respells(Bytes column) const;
};

struct CsvReading : CsvDialect {
  size_t skipped_lines = 0;
  bool allows_short_rows = false;
  bool trims = false;
};

// Reads the tree's source.
Result<const Node*> read_csv(Tree& tree, const CsvReading& reading);

// As they were spelled, each with its line break.
struct CsvLines {
  std::string head;
  std::vector<Bytes> rows;
};
Result<CsvLines> read_csv_lines(Tree& tree, const CsvReading& reading);

struct CsvWriting : CsvDialect {
  std::optional<Path> rows;
  bool nests_json = false;
  bool guards_formulas = false;
  Bytes newline = "\r\n";
};

Result<std::string> write_csv(const Node& top, Format from, const CsvWriting& writing,
                              size_t max_size);

}  // namespace waybill::transform
