// Turns the flags that choose messages into what the API takes, and reads answers that come in
// pages. One thread.
#pragma once

#include <functional>

#include "remote/api.hpp"
#include "remote/message_commands.hpp"

namespace waybill::remote {

// Conditions by the API's names for them. One that was typed empty is refused, since an unset
// variable in a script must not select everything.
class Conditions {
 public:
  Conditions& add(std::string_view name, const std::optional<std::string>& text);
  Conditions& add(const Period& period);
  Result<json::object> finish() const;

 private:
  json::object conditions_;
  std::optional<Error> error_;
};

// As a job's filter, which has neither the state nor the limit.
Result<json::object> filter_of(const Selection& selection);

std::string queue_path(const Options& options, const Selection& selection);

struct Pages {
  std::string path;
  std::string list;  // the field of an answer that has the rows
  json::object query;
  uint64_t limit = UINT64_MAX;
  uint64_t page_size = 500;
};

Result<Pages> pages_of(const Options& options, const Selection& selection);

// Holds one page at a time. Returns whether there may be rows beyond the limit.
Result<bool> read_pages(Api& api, const Pages& pages,
                        const std::function<Result<>(const json::value& row)>& take);

// The bytes of a message's body, as far as the answer has them.
Result<std::string> body_of(const json::value& message);

// "3 parked messages"
std::string counted_in(uint64_t count, std::string_view state);

}  // namespace waybill::remote
