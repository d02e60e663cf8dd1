// `waybill consume` and `waybill tail`.
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <set>

#include "base/bytes.hpp"
#include "base/random.hpp"
#include "remote/selection.hpp"
#include "remote/signals.hpp"
#include "remote/terminal.hpp"

namespace waybill::remote {
namespace {

constexpr uint64_t max_batch = 256;
constexpr int idle_pause_ms = 100;
constexpr int tail_expiry_ms = 60'000;
constexpr int tail_max_length = 10'000;
constexpr size_t tail_max_bytes = 64 * mib;

// Ends early on a signal, and fails if nobody is left to read the output.
Result<> pause_for(int milliseconds) {
  pollfd output{STDOUT_FILENO, 0, 0};
  if (poll(&output, 1, milliseconds) > 0) {
    return fail(Errc::io, "standard output was closed");
  }
  return {};
}

// Bytes in a pipe are lost if its reader ends without taking them, and those of a file if the
// power fails, so a write alone is too little for an acknowledgement.
Result<> wait_until_output_is_taken() {
  struct stat output{};
  fstat(STDOUT_FILENO, &output);
  if (S_ISREG(output.st_mode) && fdatasync(STDOUT_FILENO) != 0) {
    return fail(Errc::io, "cannot sync standard output");
  }
  const auto unread = [&] {
    int size = 0;
    return S_ISFIFO(output.st_mode) && ioctl(STDOUT_FILENO, FIONREAD, &size) == 0 && size > 0;
  };
  for (int pause_ms = 1; unread(); pause_ms = std::min(pause_ms * 2, idle_pause_ms)) {
    if (interrupted()) {
      return fail(Errc::io, "interrupted");
    }
    if (const Result<> paused = pause_for(pause_ms); !paused && unread()) {
      return paused;
    }
  }
  return {};
}

class Reader {
 public:
  enum class Mode : uint8_t { consume, tail };

  Reader(Api& api, const Options& options, const Reading& reading, Mode mode)
      : api_(api), options_(options), reading_(reading), mode_(mode) {}

  Result<> read(const std::string& path) {
    Progress progress;
    uint64_t batch = 1;
    for (uint64_t taken = 0; taken < reading_.count && !interrupted();) {
      const auto start = std::chrono::steady_clock::now();
      json::object request;
      request["count"] = std::min(batch, reading_.count - taken);
      request["ackmode"] = mode_ == Mode::consume ? "hold" : "ack_requeue_false";
      request["encoding"] = options_.json ? "auto" : "base64";
      auto messages = api_.post(path + "/get", request);
      WAYBILL_TRY(messages);
      if (items(*messages).empty()) {
        if (mode_ == Mode::consume && !reading_.follow) {
          break;
        }
        WAYBILL_TRY(pause_for(idle_pause_ms));
        continue;
      }
      auto text = format(items(*messages));
      WAYBILL_TRY(text);
      const Result<> shown = mode_ == Mode::consume ? hand_over(*text, *messages) : show(*text);
      if (!shown) {
        return interrupted() && shown.error().code == Errc::io ? Result<>() : shown;
      }
      taken += items(*messages).size();
      if (!to_terminal_) {
        progress.show("Read " + counted(taken, "message"));
      }
      // A slow reader gets small batches, so that each is acknowledged before its hold ends.
      const bool quick = std::chrono::steady_clock::now() - start < std::chrono::seconds(1);
      batch = std::clamp<uint64_t>(quick && text->size() < 4 * mib ? batch * 2 : batch / 2, 1,
                                   max_batch);
    }
    return {};
  }

 private:
  Result<std::string> format(std::span<const json::value> messages) const {
    std::string text;
    for (const json::value& message : messages) {
      if (options_.json) {
        json::value copy = message;
        copy.as_object().erase("receipt");
        text += compact_json(copy) + '\n';
        continue;
      }
      const auto body = body_of(message);
      WAYBILL_TRY(body);
      if (reading_.raw) {
        text += *body;
      } else if (mode_ == Mode::tail) {
        text += printable(text_of(field(message, "routing_key"))) + '\t' + printable(*body) + '\n';
      } else {
        text += (to_terminal_ ? printable(*body, "\n\t") : *body) + '\n';
      }
    }
    return text;
  }

  // In pieces that a pipe takes whole or not at all, so that a signal always ends the wait.
  static Result<> show(std::string_view text) {
    for (size_t at = 0; at < text.size(); at += PIPE_BUF) {
      pollfd output{STDOUT_FILENO, POLLOUT, 0};
      while (poll(&output, 1, idle_pause_ms) <= 0) {
        if (interrupted()) {
          return fail(Errc::io, "interrupted");
        }
      }
      WAYBILL_TRY(print(text.substr(at, PIPE_BUF)));
    }
    return {};
  }

  Result<> hand_over(std::string_view text, const json::value& messages) {
    const std::string receipt =
        path_of({"receipts", text_of(field(items(messages).front(), "receipt"))});
    Result<> written = show(text);
    if (written) {
      written = wait_until_output_is_taken();
    }
    if (!written) {
      // If this fails too, the hold runs out.
      std::ignore = api_.call({"DELETE", receipt + "?requeue=true"});
      return fail(Errc::io, "{}; {} went back to the queue", written.error().text,
                  counted(items(messages).size(), "message"));
    }
    if (const auto acknowledged = api_.call({"DELETE", receipt}); !acknowledged) {
      const Error& error = acknowledged.error();
      return fail(error.code == Errc::not_found ? Errc::precondition_failed : error.code,
                  "the last {} may come again, as the acknowledgement failed: {}",
                  counted(items(messages).size(), "message"), error.text);
    }
    return {};
  }

  Api& api_;
  const Options& options_;
  const Reading& reading_;
  Mode mode_;
  bool to_terminal_ = isatty(STDOUT_FILENO) != 0;
};

// One more binding changes what two sorts of exchange do.
Result<> check_harmless(Api& api, const json::value& exchange) {
  const std::string name = text_of(field(exchange, "name"));
  bool alternate = !field(exchange, "arguments.alternate-exchange").is_null();
  if (const std::string policy = text_of(field(exchange, "policy")); !policy.empty()) {
    const auto found = api.get(path_of({"policies", text_of(field(exchange, "vhost")), policy}));
    alternate |= !found || !field(*found, "definition.alternate-exchange").is_null();
  }
  if (alternate) {
    return fail(Errc::precondition_failed,
                "a message that only the tail takes would miss any alternate exchange of '{}'; "
                "add --force to accept that",
                name);
  }
  if (field(exchange, "auto_delete") == json::value(true)) {
    return fail(Errc::precondition_failed,
                "'{}' is auto-delete, and would go if the tail's binding were its last; add "
                "--force to accept that",
                name);
  }
  return {};
}

Result<std::set<std::string>> keys_to_tail(Api& api, const std::string& vhost,
                                           const Reading& reading) {
  if (reading.name.empty() || reading.name == "amq.default") {
    return fail(Errc::malformed, "the default exchange takes no bindings, so it cannot be tailed");
  }
  const std::string path = path_of({"exchanges", vhost, reading.name});
  auto exchange = api.get(path);
  WAYBILL_TRY(exchange);
  if (!reading.force) {
    WAYBILL_TRY(check_harmless(api, *exchange));
  }
  if (reading.routing_key || text_of(field(*exchange, "type")) != "direct") {
    return std::set{reading.routing_key.value_or("#")};
  }
  auto bindings = api.get(path + "/bindings/source");
  WAYBILL_TRY(bindings);
  std::set<std::string> keys;
  for (const json::value& binding : items(*bindings)) {
    keys.insert(text_of(field(binding, "routing_key")));
  }
  if (keys.empty()) {
    return fail(Errc::malformed, "'{}' is a direct exchange with no bindings, so name a key",
                reading.name);
  }
  return keys;
}

// Arguments outrank policies, so a full tail never refuses a publisher.
Result<> declare_tail_queue(Api& api, const std::string& path, const std::string& name) {
  json::value queue{{"durable", false},
                    {"arguments",
                     {{"x-expires", tail_expiry_ms},
                      {"x-max-length", tail_max_length},
                      {"x-max-length-bytes", tail_max_bytes},
                      {"x-overflow", "drop-head"}}}};
  WAYBILL_TRY(api.call({"PUT", path, compact_json(queue)}));
  auto declared = api.get(path);
  WAYBILL_TRY(declared);
  if (!field(*declared, "effective_policy_definition.dead-letter-exchange").is_null()) {
    // What it drops are copies, which must not turn up among real dead letters. This takes more
    // rights, so it is not done always.
    json::object& arguments = queue.at("arguments").get_object();
    arguments["x-dead-letter-exchange"] = "";
    arguments["x-dead-letter-routing-key"] = name + ".nowhere";
    WAYBILL_TRY(api.call({"DELETE", path}));
    WAYBILL_TRY(api.call({"PUT", path, compact_json(queue)}));
  }
  return {};
}

}  // namespace

Result<> consume(const Options& options, const Reading& reading) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  catch_signals();
  return Reader(*api, options, reading, Reader::Mode::consume)
      .read(path_of({"queues", options.vhost_or_default(), reading.name}));
}

Result<> tail(const Options& options, const Reading& reading) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const std::string vhost = options.vhost_or_default();
  auto keys = keys_to_tail(*api, vhost, reading);
  WAYBILL_TRY(keys);
  catch_signals();
  const std::string queue = "waybill.tail." + random_token();
  const std::string path = path_of({"queues", vhost, queue});
  const Result<> result = [&]() -> Result<> {
    WAYBILL_TRY(declare_tail_queue(*api, path, queue));
    for (const std::string& key : *keys) {
      json::object binding;
      binding["routing_key"] = key;
      WAYBILL_TRY(api->post(path_of({"bindings", vhost, "e", reading.name, "q", queue}), binding));
    }
    note(fmt::format("Watching {}; Ctrl-C stops", reading.name));
    return Reader(*api, options, reading, Reader::Mode::tail).read(path);
  }();
  // If this fails, the queue expires.
  std::ignore = api->call({"DELETE", path});
  return result;
}

}  // namespace waybill::remote
