// The commands that change many messages, which the broker does as a job, and `waybill jobs`.
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/clock.hpp"
#include "remote/rows.hpp"
#include "remote/selection.hpp"
#include "remote/signals.hpp"

namespace waybill::remote {
namespace {

using Steady = std::chrono::steady_clock;

// Long enough for a broker to be restarted by hand, and a script still ends.
constexpr auto longest_absence = 5min;
constexpr int reconnect_pause_ms = 200;

struct Verb {
  std::string_view action;
  std::string_view order;
  std::string_view past;
};

constexpr std::array verbs{Verb{"count", "Count", "Found"}, Verb{"replay", "Replay", "Replayed"},
                           Verb{"move", "Move", "Moved"}, Verb{"delete", "Delete", "Deleted"}};

// These take a job, or the request for one.
const Verb& verb_of(const json::value& job) {
  const auto* verb = std::ranges::find(verbs, text_of(field(job, "action")), &Verb::action);
  return verb != verbs.end() ? *verb : verbs.front();
}

std::string destination_of(const json::value& job) {
  if (field(job, "to_exchange").is_string()) {
    const json::value& key = field(job, "routing_key");
    return fmt::format(" to the exchange '{}'{}", text_of(field(job, "to_exchange")),
                       key.is_string() ? " with the key '" + text_of(key) + "'" : "");
  }
  return field(job, "to").is_string() ? " to '" + text_of(field(job, "to")) + "'" : "";
}

// "3 parked messages from 'orders' to 'spare'"
std::string work_of(const json::value& job, uint64_t count, std::string_view queue) {
  const std::string_view action = verb_of(job).action;
  return fmt::format("{} {} '{}'{}", counted_in(count, text_of(field(job, "state"))),
                     action == "move" || action == "delete" ? "from" : "in", queue,
                     destination_of(job));
}

std::string done_so_far(const json::value& job) {
  return fmt::format(
      "{} {}", verb_of(job).past,
      work_of(job, number_of(field(job, "processed")), text_of(field(job, "queue"))));
}

std::string id_of(const json::value& job) {
  return text_of(field(job, "id"));
}

std::string path_of_job(const json::value& job) {
  return path_of({"jobs", id_of(job)});
}

bool is_running(const json::value& job) {
  return text_of(field(job, "status")) == "running";
}

std::string how_to_follow(const json::value& job) {
  return fmt::format("'waybill jobs {0} --wait' follows it, and 'waybill jobs cancel {0}' stops it",
                     id_of(job));
}

// Returns the job as it last was, which is still running only after a signal.
Result<json::value> follow(Api& api, json::value job) {
  Progress progress;
  auto last_answer = Steady::now();
  std::string obstacle;  // the last one that was told
  const auto tell = [&](const std::string& now) {
    if (std::exchange(obstacle, now) != now && !now.empty()) {
      progress.clear();
      note(fmt::format("Job {} waits: {}", id_of(job), now));
    }
  };
  while (is_running(job) && !interrupted()) {
    auto answer = api.call({.method = "GET", .path = path_of_job(job) + "?wait=1", .aside = true});
    if (answer) {
      job = std::move(*answer);
      last_answer = Steady::now();
      tell(text_of(field(job, "waits_because")));
      progress.show(fmt::format("{} {}; looked at {} of {}", verb_of(job).past,
                                counted(number_of(field(job, "processed")), "message"),
                                number_of(field(job, "examined")), number_of(field(job, "total"))));
    } else if (!interrupted()) {
      const bool may_return = answer.error().code == unreachable || api.status() == 503;
      if (!may_return || Steady::now() - last_answer > longest_absence) {
        return fail(answer.error().code, "lost sight of job {}: {}; {}", id_of(job),
                    answer.error().text, how_to_follow(job));
      }
      tell("the broker does not answer");
      poll(nullptr, 0, reconnect_pause_ms);
    }
  }
  return job;
}

Result<> check_done(const json::value& job) {
  const std::string status = text_of(field(job, "status"));
  if (status == "done") {
    return {};
  }
  if (status == "running") {
    return fail(Errc::io, "stopped waiting, but job {} goes on in the broker; {}", id_of(job),
                how_to_follow(job));
  }
  return fail(Errc::precondition_failed, "job {} {}", id_of(job),
              status == "failed" ? "failed: " + text_of(field(job, "error")) : "was " + status);
}

// What a job got done is printed even if it failed, since that is what the operator asks next.
Result<> see_through(Api& api, const Options& options, const json::value& started) {
  const auto job = follow(api, started);
  WAYBILL_TRY(job);
  if (!is_running(*job)) {
    WAYBILL_TRY(print(options.json ? indented_json(*job) : printable(done_so_far(*job)) + '\n'));
  }
  if (const uint64_t outdated = number_of(field(*job, "outdated"));
      outdated > 0 && !is_running(*job)) {
    note(
        fmt::format("{} left parked, since a newer version of the same object has come. To send an "
                    "older version after a newer one, add --even-outdated",
                    counted(outdated, "outdated message was", "outdated messages were")));
  }
  return check_done(*job);
}

// Returns the finished job.
Result<json::value> count(Api& api, const std::string& path, json::object request) {
  request["action"] = "count";
  const auto started = api.post(path, request);
  WAYBILL_TRY(started);
  auto job = follow(api, *started);
  WAYBILL_TRY(job);
  if (interrupted()) {
    std::ignore = api.call({"DELETE", path_of_job(*job)});
    return fail(Errc::io, "interrupted; nothing was changed");
  }
  WAYBILL_TRY(check_done(*job));
  return job;
}

// `own` has the action, and the fields that only it takes.
Result<> run(const Options& options, const Selection& selection, const Change& change,
             const json::object& own) {
  const auto filter = filter_of(selection);
  WAYBILL_TRY(filter);
  if (own.at("action") == "delete" && filter->empty() && !change.all && !change.dry_run) {
    return fail(Errc::malformed,
                "with no filter this would delete any {} message; add --all, or choose some with "
                "--id, --text and the like",
                selection.state);
  }
  json::object request;
  request["state"] = selection.state;
  request["filter"] = *filter;
  if (selection.limit != 0) {
    request["limit"] = selection.limit;
  }
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  if (change.to_queue) {  // before anyone is asked to confirm what cannot work
    WAYBILL_TRY(api->get(path_of({"queues", options.vhost_or_default(), *change.to_queue})));
  }
  catch_signals();
  const std::string path = queue_path(options, selection) + "/jobs";
  const auto counting = count(*api, path, request);
  WAYBILL_TRY(counting);
  const uint64_t matching = number_of(field(*counting, "processed"));
  const uint64_t total = number_of(field(*counting, "total"));

  request.insert(own.begin(), own.end());
  // What turns up while the operator thinks must not make the job larger than was agreed.
  request["limit"] = matching;
  if (change.rate != 0) {
    request["rate"] = change.rate;
  }
  if (change.even_outdated) {
    request["even_outdated"] = true;
  }
  const Verb& verb = verb_of(request);
  const std::string work = work_of(request, matching, selection.queue);
  if (change.dry_run || matching == 0) {
    const std::string text =
        matching == 0 ? fmt::format("Nothing to {}: '{}' has {}{}", verb.action, selection.queue,
                                    counted_in(total, selection.state),
                                    total == 0 ? "" : ", and none matches")
                      : fmt::format("Would {} {}; nothing was changed", verb.action, work);
    return print(options.json ? indented_json(*counting) : printable(text) + '\n');
  }
  note(fmt::format("Selected {} of {}", matching, counted_in(total, selection.state)));
  const bool asks = !change.yes && isatty(STDIN_FILENO) != 0;
  if ((asks && !confirm(fmt::format("{} {}?", verb.order, work))) || interrupted()) {
    return fail(Errc::precondition_failed, "nothing was changed");
  }
  const auto job = api->post(path, request);
  if (!job && job.error().code == unreachable) {
    return fail(unreachable, "{}; see in 'waybill jobs' whether the job began", job.error().text);
  }
  WAYBILL_TRY(job);
  if (change.no_wait) {
    note(fmt::format("Started job {}; {}", id_of(*job), how_to_follow(*job)));
    return print(options.json ? indented_json(*job) : id_of(*job) + '\n');
  }
  return see_through(*api, options, *job);
}

std::string job_in_full(const json::value& job) {
  Table table;
  for (const auto& member : members(job)) {
    const std::string name(member.key());
    if (name == "filter") {
      for (const auto& condition : members(member.value())) {
        table.add(
            {"filter." + std::string(condition.key()), cell(condition.value(), condition.key())});
      }
    } else if (!member.value().is_null()) {
      table.add({name, cell(member.value(), name)});
    }
  }
  return table.text();
}

Result<> list_jobs(Api& api, const Options& options) {
  const auto all = api.get("/jobs");
  WAYBILL_TRY(all);
  std::vector<const json::value*> rows;
  for (const json::value& job : items(*all)) {
    // Each change is preceded by a count, which would double the table.
    const bool wanted = options.json || is_running(job) || verb_of(job).action != "count";
    if (wanted && (!options.vhost || text_of(field(job, "vhost")) == *options.vhost)) {
      rows.push_back(&job);
    }
  }
  return print(options.json
                   ? as_json(rows)
                   : as_table(rows, {"id", "started_at", "user", "vhost", "queue", "action",
                                     "state", "processed", "status", "waits_because", "error"}));
}

}  // namespace

Result<> replay_messages(const Options& options, const Selection& selection, const Change& change) {
  return run(options, selection, change, {{"action", "replay"}});
}

Result<> move_messages(const Options& options, const Selection& selection, const Change& change) {
  if (!change.to_queue && !change.to_exchange) {
    return fail(Errc::malformed,
                "say where the messages go, with --to QUEUE or --to-exchange NAME");
  }
  auto own =
      Conditions().add("to", change.to_queue).add("to_exchange", change.to_exchange).finish();
  WAYBILL_TRY(own);
  (*own)["action"] = "move";
  if (change.routing_key) {
    (*own)["routing_key"] = *change.routing_key;
  }
  return run(options, selection, change, *own);
}

Result<> delete_messages(const Options& options, const Selection& selection, const Change& change) {
  return run(options, selection, change, {{"action", "delete"}});
}

Result<> show_jobs(const Options& options, const JobChoice& choice) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  if (!choice.id) {
    return list_jobs(*api, options);
  }
  const auto job = api->get(path_of({"jobs", *choice.id}));
  WAYBILL_TRY(job);
  if (choice.wait) {
    catch_signals();
    return see_through(*api, options, *job);
  }
  return print(options.json ? indented_json(*job) : job_in_full(*job));
}

Result<> cancel_job(const Options& options, const JobChoice& choice) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const std::string path = path_of({"jobs", choice.id.value_or("")});
  WAYBILL_TRY(api->call({"DELETE", path}));
  const auto job = api->get(path);
  WAYBILL_TRY(job);
  const std::string text = fmt::format("Job {} is {}. {}", id_of(*job),
                                       text_of(field(*job, "status")), done_so_far(*job));
  return print(options.json ? indented_json(*job) : printable(text) + '\n');
}

}  // namespace waybill::remote
