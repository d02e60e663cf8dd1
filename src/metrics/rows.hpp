// Figures with their labels, packed as text: the cheapest form for an engine to note thousands of
// them in, and to send them to another. Any thread.
#pragma once

#include <vector>

#include <boost/container/small_vector.hpp>
#include <boost/json/array.hpp>

#include "metrics/exposition.hpp"

namespace waybill::metrics {

struct Row {
  Bytes labels;
  boost::container::small_vector<uint64_t, 8> figures;
};

void pack_row(std::string& out, std::span<const uint64_t> figures,
              std::initializer_list<Label> labels);

// Of a list of packed texts, which must outlive the rows. They come in the order of their labels,
// and those with the same labels are added up, since a series may appear only once.
std::vector<Row> unpack_rows(const boost::json::value* texts);

}  // namespace waybill::metrics
