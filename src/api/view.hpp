// Builds the JSON of one thing, leaving out what nobody asked for. The engine's thread only.
#pragma once

#include "api/call.hpp"

namespace waybill::api {

// What a request's query says about each thing that it is shown.
struct Selection {
  struct Range {
    std::chrono::seconds age{};  // zero: no samples
    std::chrono::seconds step{};
  };

  static Result<Selection> of(const Call& call);

  std::vector<std::string> columns;  // dotted paths; none: all
  Range rates;
  Range lengths;
  const Clock* clock = nullptr;
};

class View {
 public:
  explicit View(const Selection& selection) : selection_(selection) {}

  bool wants(Bytes key) const;

  template <typename Value>
  void set(Bytes key, Value&& value) {
    if (wants(key)) {
      object_[key] = std::forward<Value>(value);
    }
  }
  void set_all(const json::object& fields);

  // Each of these gives a count, and its rate under KEY_details.
  void set_lengths(const engine::Meter& meter);
  void set_bytes(const engine::Meter& meter);
  // The same under message_stats, once there has been a message.
  void set_message_stats(const engine::Meter& meter, bool of_exchange = false);

  json::object take();

 private:
  const Selection& selection_;
  json::object object_;
};

// Null if there is nothing at the dotted path.
const json::value* find_path(const json::object& object, Bytes path);

struct Row {
  std::string name;
  std::function<bool(View&)> fill;   // false if the thing has gone
  std::vector<std::string> aliases;  // that the filter by name also finds it by
  std::string order;                 // among those of other engines, in a list that is merged
};

Row row_of(json::object object);
// For a row's `order`: by virtual host, and then by name.
inline std::string order_of(Bytes host, Bytes name) {
  return std::string(host).append(1, '\0').append(name);
}

// Filters, sorts and pages as the query says, a slice at a time so that other work goes on.
Result<> respond_with_list(const CallRef& call, std::vector<Row> rows);
// Of what that answered on each engine, to a call that was relayed for its rows.
Result<> respond_with_merged(Call& call, std::span<const Bytes> parts);
Result<> respond_with_one(const CallRef& call, const std::function<void(View&)>& fill);

}  // namespace waybill::api
