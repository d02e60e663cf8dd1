#include "remote/selection.hpp"

#include <algorithm>
#include <ctime>

#include "base/encodings.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "remote/signals.hpp"
#include "remote/terminal.hpp"

namespace waybill::remote {
namespace {

// The moment at which local clocks show what `clock_face` shows in UTC.
Time from_local(Time clock_face) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(clock_face);
  const std::time_t seconds = whole.time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  parts.tm_isdst = -1;
  return Time(std::chrono::seconds(std::mktime(&parts))) + (clock_face - whole);
}

std::optional<Time> read_time(std::string text) {
  if (const auto ago = parse_duration(text)) {
    return std::max(Time(Duration(now_ms())) - *ago, Time());
  }
  // As a count of milliseconds, a mistyped "5m" or "20270102" would mean the start of 1970.
  constexpr size_t date_size = std::string_view("2027-01-02").size();
  const bool is_number = parse_number<int64_t>(text).has_value();
  if (is_number && text.size() <= date_size) {
    return std::nullopt;
  }
  if (text.find(' ') == date_size) {  // as our own tables have it
    text[date_size] = 'T';
  }
  const auto time = parse_time(text);
  if (!time) {
    return std::nullopt;
  }
  const bool has_offset = text.find_first_of("Zz+-", date_size) != std::string::npos;
  return is_number || has_offset ? *time : from_local(*time);
}

}  // namespace

Conditions& Conditions::add(std::string_view name, const std::optional<std::string>& text) {
  if (text && text->empty()) {
    std::string flag(name);
    std::ranges::replace(flag, '_', '-');
    error_ = fail(Errc::malformed, "--{} must not be empty", flag).error();
  } else if (text) {
    conditions_[name] = *text;
  }
  return *this;
}

Conditions& Conditions::add(const Period& period) {
  for (const auto& [name, text] : {std::pair("since", period.since), {"until", period.until}}) {
    if (const auto time = text.and_then(read_time)) {
      conditions_[name] = time->time_since_epoch().count();
    } else if (text) {
      error_ = fail(Errc::malformed,
                    "--{} takes a time ago such as 5m, 2h or 7d, or a time such as 2027-01-02 or "
                    "2027-01-02T09:30, not '{}'",
                    name, *text)
                   .error();
    }
  }
  return *this;
}

Result<json::object> Conditions::finish() const {
  if (error_) {
    return std::unexpected(*error_);
  }
  if (conditions_.contains("since") && conditions_.contains("until") &&
      conditions_.at("since").get_int64() > conditions_.at("until").get_int64()) {
    return fail(Errc::malformed, "--since is later than --until, so nothing can match");
  }
  return conditions_;
}

Result<json::object> filter_of(const Selection& selection) {
  auto filter = Conditions()
                    .add("id", selection.id)
                    .add("header", selection.header)
                    .add("text", selection.text)
                    .add("cause", selection.cause)
                    .add(selection.period)
                    .finish();
  WAYBILL_TRY(filter);
  json::array sequences;
  for (const std::string& text : selection.sequences) {
    const auto sequence = parse_number<uint64_t>(text);
    if (!sequence) {
      return fail(Errc::malformed, "--sequence takes whole numbers, not '{}'", text);
    }
    sequences.emplace_back(*sequence);
  }
  if (!sequences.empty()) {
    (*filter)["sequences"] = std::move(sequences);
  }
  return filter;
}

std::string queue_path(const Options& options, const Selection& selection) {
  return path_of({"queues", options.vhost_or_default(), selection.queue});
}

Result<Pages> pages_of(const Options& options, const Selection& selection) {
  auto query = filter_of(selection);
  WAYBILL_TRY(query);
  (*query)["state"] = selection.state;
  return Pages{queue_path(options, selection) + "/messages", "messages", std::move(*query),
               selection.limit != 0 ? selection.limit : UINT64_MAX};
}

Result<bool> read_pages(Api& api, const Pages& pages,
                        const std::function<Result<>(const json::value& row)>& take) {
  json::object query = pages.query;
  Progress progress;
  for (uint64_t left = pages.limit;;) {
    // One more than is wanted tells whether there are more.
    query["limit"] = std::min(left, pages.page_size - 1) + 1;
    auto page = api.call({.method = "GET", .path = pages.path + query_of(query), .aside = true});
    if (interrupted()) {
      return fail(Errc::io, "interrupted");
    }
    WAYBILL_TRY(page);
    const auto rows = items(field(*page, pages.list));
    if (const std::string remark = text_of(field(*page, "note")); !remark.empty()) {
      note("Note: " + remark);
    }
    rows.empty() ? progress.show("Searching") : progress.clear();
    for (const json::value& row : rows.first(std::min<uint64_t>(rows.size(), left))) {
      WAYBILL_TRY(take(row));
    }
    query["after"] = field(*page, "next");
    if (rows.size() > left || query["after"].is_null()) {
      return rows.size() > left;
    }
    left -= rows.size();
    if (left == 0) {
      return true;
    }
  }
}

Result<std::string> body_of(const json::value& message) {
  std::string payload = text_of(field(message, "payload"));
  if (text_of(field(message, "payload_encoding")) != "base64") {
    return payload;
  }
  auto body = from_base64(payload);
  if (!body) {
    return fail(Errc::damaged, "the broker sent a body that is not Base64");
  }
  return std::move(*body);
}

std::string counted_in(uint64_t count, std::string_view state) {
  return counted(count, fmt::format("{} message", state));
}

}  // namespace waybill::remote
