#include "remote/backups.hpp"

#include <unistd.h>

#include <thread>

#include "base/quantities.hpp"
#include "remote/api.hpp"
#include "remote/files.hpp"
#include "remote/rows.hpp"
#include "remote/signals.hpp"

namespace waybill::remote {
namespace {

constexpr Duration look_period = 100ms;
// libcurl hands over 16 KiB at a time, and a write for each would take twice as long.
constexpr size_t written_at_once = 512 * kib;

std::string result_in(const json::value& state) {
  if (!field(state, "running_since").is_null()) {
    return "running";
  }
  if (const json::value& error = field(state, "last.error"); !error.is_null()) {
    return "failed: " + text_of(error);
  }
  std::string words = field(state, "last").is_null() ? "" : "ok";
  for (const auto& figure : members(field(state, "last.figures"))) {
    std::string name = figure.key();
    std::ranges::replace(name, '_', ' ');
    const bool is_size = name.starts_with("bytes");
    words += ", " + (is_size          ? format_size(number_of(figure.value())) + name.substr(5)
                     : name == "file" ? text_of(figure.value())
                                      : text_of(figure.value()) + " " + name);
  }
  return words;
}

}  // namespace

Result<> back_up(const Options& options, const std::string& file) {
  if (file == "-" && isatty(STDOUT_FILENO) == 1) {
    return fail(Errc::malformed, "a backup is not text; name a file, or use a pipe");
  }
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  catch_signals();
  Output output(file, true);
  WAYBILL_TRY(output.open());
  std::string waiting;
  uint64_t size = 0;
  Progress progress;
  WAYBILL_TRY(api->download("/backup", "application/x-waybill-backup", [&](Bytes piece) {
    waiting += piece;
    size += piece.size();
    if (waiting.size() < written_at_once) {
      return Result<>();
    }
    progress.show(format_size(size));
    const Result<> written = output.write(waiting);
    waiting.clear();
    return written;
  }));
  WAYBILL_TRY(output.write(waiting));
  WAYBILL_TRY(output.finish());
  progress.clear();
  if (file == "-") {
    return {};
  }
  return print(options.json
                   ? indented_json({{"file", file}, {"bytes", size}})
                   : fmt::format("Backed up {} to {}.\n", format_size(size), printable(file)));
}

Result<> list_schedules(const Options& options) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const auto schedules = api->get("/schedules");
  WAYBILL_TRY(schedules);
  if (options.json) {
    return print(indented_json(*schedules));
  }
  Table table;
  table.add({"schedule", "every", "at", "next", "last", "result"});
  for (const json::value& schedule : items(*schedules)) {
    const json::value& state = field(schedule, "state");
    const std::string next = cell(field(state, "next_at"), "next_at");
    table.add({text_of(field(schedule, "name")), text_of(field(schedule, "every")),
               text_of(field(schedule, "at")), next.empty() ? "off" : next,
               cell(field(state, "last.started_at"), "started_at"), result_in(state)});
  }
  return print(table.text());
}

Result<> run_schedule(const Options& options, const ScheduleChoice& choice) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const std::string path = path_of({"schedules", choice.name});
  auto state = api->post(path + "/run", json::object());
  WAYBILL_TRY(state);
  const json::value since = field(*state, "running_since");
  Progress progress;
  while (!choice.no_wait && !since.is_null() && field(*state, "running_since") == since) {
    progress.show("Running");
    std::this_thread::sleep_for(look_period);
    const auto schedule = api->call({.method = "GET", .path = path, .aside = true});
    WAYBILL_TRY(schedule);
    state = field(*schedule, "state");
  }
  progress.clear();
  if (!choice.no_wait && number_of(field(*state, "last.started_at")) < number_of(since)) {
    return fail(Errc::io, "the run was cut off, since the broker has stopped meanwhile");
  }
  if (const json::value& error = field(*state, "last.error"); !choice.no_wait && !error.is_null()) {
    return fail(Errc::io, "schedule '{}' has failed: {}", choice.name, text_of(error));
  }
  return print(options.json ? indented_json(*state) : printable(result_in(*state)) + "\n");
}

}  // namespace waybill::remote
