// What the settings file says about the log, timestamps and latency. Any thread.
#pragma once

#include <variant>
#include <vector>

#include "trace/event.hpp"

namespace waybill::trace {

struct Settings {
  using StampMode = EventSink::DepartureStamp::Mode;
  using Value = std::variant<std::string, std::vector<std::string>>;

  // A mistake is reported as "LINE: …", and so is each of the `warnings`.
  static Result<Settings> parse(Bytes bytes, std::vector<std::string>& warnings);
  // Each key of the file, with its value.
  std::vector<std::pair<Bytes, Value>> describe() const;

  bool operator==(const Settings& other) const = default;

  std::vector<std::string> id_headers;
  std::vector<std::string> logged_headers;
  std::vector<std::string> white_list;
  std::vector<std::string> black_list;
  std::string durable_header = "durable";
  StampMode stamp_mode = StampMode::off;
  std::string stamp_header;
  bool measures_latency = false;
  std::vector<std::string> latency_addresses;
};

}  // namespace waybill::trace
