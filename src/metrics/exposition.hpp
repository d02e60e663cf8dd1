// Prometheus's text format, version 0.0.4. One thread at a time.
#pragma once

#include <span>
#include <string>

#include "base/bytes.hpp"

namespace waybill::metrics {

inline constexpr Bytes content_type = "text/plain; version=0.0.4; charset=utf-8";

using Label = std::pair<Bytes, Bytes>;

// As `a="1",b="2"`, in UTF-8 and on one line whatever bytes the values have.
void append_labels(std::string& out, std::initializer_list<Label> labels);
std::string labels_of(std::initializer_list<Label> labels);

class Exposition {
 public:
  // Starts a metric, whose samples follow. Its name is without "waybill_", and that of a counter
  // ends in "_total". One with no samples is left out.
  void begin(Bytes name, Bytes help, Bytes type = {});
  // `suffix` is for the parts of a histogram.
  void add(Bytes labels, uint64_t value, Bytes suffix = {});
  void add_seconds(Bytes labels, uint64_t milliseconds, Bytes suffix = {});

  void reserve(size_t size) { text_.reserve(size); }
  std::string take() { return std::move(text_); }

 private:
  void put(Bytes suffix, Bytes labels, Bytes value);

  std::string text_;
  std::string name_;
  std::string heading_;  // until the first sample
};

}  // namespace waybill::metrics
