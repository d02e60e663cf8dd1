// A program that speaks lines of JSON on its standard input and output. A system's recipient and
// source that name the same program share one process.
#include "base/encodings.hpp"
#include "base/log.hpp"
#include "connectors/program_lines.hpp"
#include "net/child_process.hpp"

namespace waybill::connectors {
namespace {

using Is = bus::Verdict::Is;

constexpr Duration first_restart_delay = 100ms;
constexpr Duration longest_restart_delay = 30s;
// How long it must run to count as working: at first, and after it has failed.
constexpr Duration first_trial = 500ms;
constexpr Duration later_trial = 10s;
// Past these its output is not read, until some of its sends are answered.
constexpr size_t most_sends = 256;
constexpr size_t most_bytes_sent = 4 * mib;
constexpr size_t most_unread_answers = 4 * mib;
constexpr size_t longest_log_line = 2 * kib;

Result<std::vector<std::string>> command_of(const json::object& settings, const Settings& local) {
  const auto found = local.programs.find(text_at(settings, "name"));
  if (found == local.programs.end()) {
    return fault_at("name",
                    fail(Errc::malformed, "[programs] in the configuration file does not list '{}'",
                         text_at(settings, "name"))
                        .error());
  }
  return found->second;
}

class Program {
 public:
  static std::shared_ptr<Program> at(const Site& site) {
    static std::map<std::pair<std::string, std::string>, std::weak_ptr<Program>> running;
    std::erase_if(running, [](const auto& one) { return one.second.expired(); });
    auto& place = running[{std::string(site.system), std::string(text_at(site.settings, "name"))}];
    auto program = place.lock();
    place = program = program ? program : std::make_shared<Program>(site);
    return program;
  }

  explicit Program(const Site& site)
      : loop_(site.bus.loop()),
        context_(site.bus.engine().context()),
        label_(
            fmt::format("the program '{}' of '{}'", text_at(site.settings, "name"), site.system)),
        system_(site.system),
        command_(command_of(site.settings, site.local)),
        home_(site.local.home),
        output_(2 * context_.settings.max_message_size + 64 * kib),
        errors_(longest_log_line),
        start_timer_(context_.clock, [this] { start(); }),
        trial_timer_(context_.clock, [this] { note_success(); }),
        flight_timer_(context_.clock, [this] { review_flights(); }) {
    start_timer_.start(0ms);
  }

  // A running one starts again, since its sends would get no answer, or have had a wrong one.
  void attach(Inlet* inlet) {
    inlet_ = inlet;
    if (process_) {
      stop(Is::unreachable, "the program is restarting");
      start_timer_.start(0ms);
    }
  }
  bool has_source() const { return inlet_ != nullptr; }

  void deliver(const void* owner, json::object line, Duration timeout, bus::Recipient::Done done) {
    line["id"] = ++last_id_;
    Flight& flight = flights_[last_id_] = {owner, std::move(done), timeout};
    flight.line = serialize_json(line) + "\n";
    if (process_) {
      hand_over(flight);
    } else if (cannot_start_) {
      flight.verdict = failed(Is::unreachable, cause_);
      flight_timer_.start_within(0ms);
    }
  }

  void forget(const void* owner) {
    std::erase_if(flights_, [&](const auto& one) { return one.second.owner == owner; });
  }

 private:
  struct Flight {
    const void* owner;
    bus::Recipient::Done done;
    Duration timeout;
    std::string line;  // until it is written
    size_t size = 0;
    Duration deadline = Duration::max();
    std::optional<bus::Verdict> verdict;
  };

  void start() {
    if (context_.stopping) {
      return;
    }
    auto started =
        !command_ ? std::unexpected(command_.error())
                  : net::ChildProcess::start(
                        loop_,
                        {.command = *command_,
                         .folder = home_,
                         .environment = {"WAYBILL_SYSTEM=" + system_},
                         .output = [this](Bytes piece) { hear(piece); },
                         .errors = [this](Bytes piece) { log(piece); },
                         .ended = [this](const net::ChildProcess::Ending& how) { note_end(how); }});
    if (!started) {
      cannot_start_ = true;
      restart(Is::unreachable, started.error().text);
      return;
    }
    process_ = std::move(*started);
    trial_timer_.start(restarts_ == 0 ? first_trial : later_trial);
    for (auto& [id, flight] : flights_) {
      if (!flight.verdict) {
        hand_over(flight);
      }
    }
  }

  void hand_over(Flight& flight) {
    flight.size = flight.line.size();
    flight.deadline = context_.clock.uptime() + flight.timeout;
    flight_timer_.start_within(flight.timeout);
    process_->write(std::exchange(flight.line, {}));
  }

  void note_success() {
    works_ = true;
    cannot_start_ = false;
    restarts_ = 0;
    if (inlet_ != nullptr) {
      inlet_->succeeded();
    }
  }

  // A message may be what ends it, unless it ends without one too.
  void note_end(const net::ChildProcess::Ending& how) {
    log("\n");
    hear("\n");
    cannot_start_ |= !works_ && flights_.empty();
    restart(cannot_start_ ? Is::unreachable : Is::timed_out,
            fmt::format("the program {}{}{}", how.text(), last_words_.empty() ? "" : ": ",
                        last_words_));
  }

  void restart(Is is, std::string cause) {
    log_warning("{} will be started again: {}", label_, cause);
    stop(is, cause);
    start_timer_.start(
        std::min(first_restart_delay * (1U << std::min(restarts_++, 16U)), longest_restart_delay));
    if (inlet_ != nullptr) {
      inlet_->failed(cause);
    }
    cause_ = std::move(cause);
  }

  void stop(Is is, const std::string& cause) {
    process_.reset();
    trial_timer_.stop();
    output_.reset();
    errors_.reset();
    last_words_.clear();
    ++run_;
    works_ = false;
    sends_ = bytes_sent_ = 0;
    for (auto& [id, flight] : flights_) {
      flight.verdict = flight.verdict.value_or(failed(is, cause));
    }
    flight_timer_.start_within(0ms);
  }

  void review_flights() {
    const Duration now = context_.clock.uptime();
    size_t bytes = 0;
    bool is_late = false;
    for (auto& [id, flight] : flights_) {
      bytes += flight.size;
      if (!flight.verdict && flight.line.empty()) {
        // While its output is not read, that is not its fault.
        flight.deadline = is_held() ? now + flight.timeout : flight.deadline;
        is_late |= flight.deadline <= now;
        flight_timer_.start_within(flight.deadline - now);
      }
    }
    if (is_late) {
      restart(Is::timed_out, "the program gave no verdict in time");
    } else if (process_ && process_->unwritten() > bytes + most_unread_answers) {
      restart(Is::timed_out, "the program does not read its input");
    }
    std::vector<Flight> landed;
    for (auto one = flights_.begin(); one != flights_.end();) {
      if (const auto here = one++; here->second.verdict) {
        landed.push_back(std::move(flights_.extract(here).mapped()));
      }
    }
    for (Flight& flight : landed) {
      flight.done(std::move(flight.verdict.value()));
    }
  }

  void log(Bytes piece) {
    errors_.add(piece, [this](Bytes line, bool /*is_whole*/) {
      if (!line.empty()) {
        last_words_ = to_valid_utf8(std::string(line));
        log_info("{} says: {}", label_, last_words_);
      }
    });
  }

  void hear(Bytes piece) {
    output_.add(piece, [this](Bytes line, bool is_whole) {
      if (!is_whole) {
        refuse(nullptr, fail(ErrorCode::too_large, "a line is too long").error());
      } else if (line.find_first_not_of(" \t\r") != Bytes::npos) {
        hear_line(line);
      }
    });
  }

  void hear_line(Bytes line) {
    const auto said = parse_json(line);
    if (!said) {
      refuse(nullptr, said.error());
      return;
    }
    Form form(*said);
    const std::string type = form.text("type", "");
    const json::value* given = form.find("id");
    const json::value id = given != nullptr ? *given : nullptr;
    if (type == "verdict") {
      const auto found = id.is_int64() ? flights_.find(id.get_int64()) : flights_.end();
      if (found == flights_.end() || found->second.verdict) {
        refuse(id, {Errc::malformed, "no delivery with this id is open"});
        return;
      }
      const bus::Recipient::Done done = std::move(flights_.extract(found).mapped().done);
      note_success();
      done(read_verdict(form));
    } else if (type != "send") {
      refuse(id, {Errc::malformed, "a line must be an object whose 'type' is verdict or send"});
    } else if (inlet_ == nullptr) {
      refuse(id, fail(ErrorCode::forbidden, "the program is not one of the sources").error());
    } else if (auto item = read_send(form)) {
      send(id, std::move(*item));
    } else {
      refuse(id, item.error());
    }
  }

  void send(const json::value& id, Item item) {
    const size_t size = item.body.size();
    ++sends_;
    bytes_sent_ += size;
    process_->hold_output(is_held());
    inlet_->send(std::move(item), [this, id, size, run = run_](const Sent& sent) {
      if (run != run_) {
        return;
      }
      --sends_;
      bytes_sent_ -= size;
      process_->hold_output(is_held());
      note_success();
      if (sent.refusal) {
        refuse(id, *sent.refusal);
      } else {
        say({{"type", "sent"},
             {"id", id},
             {"message_id", sent.id},
             {"duplicate", sent.is_duplicate}});
      }
    });
  }

  bool is_held() const { return sends_ > most_sends || bytes_sent_ > most_bytes_sent; }

  void refuse(const json::value& id, const Error& error) {
    const bool is_rubbish = error.catalogued == ErrorCode::none;
    if (is_rubbish && std::exchange(warned_run_, run_) != run_) {
      log_warning("{} has written a line that is not understood: {}", label_, error.text);
    }
    say({{"type", "refused"},
         {"id", id},
         {"code", name_of(is_rubbish ? ErrorCode::malformed_request : error.catalogued)},
         {"message", to_valid_utf8(error.text)}});
  }

  void say(const json::object& line) {
    process_->write(serialize_json(line) + "\n");
    if (process_->unwritten() > most_unread_answers) {
      flight_timer_.start_within(0ms);
    }
  }

  net::Loop& loop_;
  engine::Context& context_;
  const std::string label_;
  const std::string system_;
  const Result<std::vector<std::string>> command_;
  const std::filesystem::path home_;
  Inlet* inlet_ = nullptr;

  std::unique_ptr<net::ChildProcess> process_;
  uint64_t run_ = 1;
  uint64_t warned_run_ = 0;
  Lines output_;
  Lines errors_;
  std::string last_words_;
  bool works_ = false;
  size_t sends_ = 0;  // that have had no answer
  size_t bytes_sent_ = 0;

  uint32_t restarts_ = 0;  // since it last worked
  bool cannot_start_ = false;
  std::string cause_;

  int64_t last_id_ = 0;
  std::map<int64_t, Flight> flights_;
  Timer start_timer_;
  Timer trial_timer_;
  Timer flight_timer_;
};

class ProgramRecipient final : public bus::Recipient {
 public:
  explicit ProgramRecipient(const Site& site)
      : bus_(site.bus), timeout_(span_at(site.settings, "timeout")), program_(Program::at(site)) {}
  ~ProgramRecipient() override { program_->forget(this); }

  void deliver(const Message& message, MessageId /*id*/, Done done) override {
    program_->deliver(this, delivery_line(fields_of(bus_, message), message.body), timeout_,
                      std::move(done));
  }

 private:
  bus::Bus& bus_;
  const Duration timeout_;
  const std::shared_ptr<Program> program_;
};

class ProgramSource final : public Source {
 public:
  ProgramSource(const Site& site, Inlet& inlet) : program_(Program::at(site)) {
    if (program_->has_source()) {
      program_ = std::make_shared<Program>(site);
    }
    program_->attach(&inlet);
  }
  ~ProgramSource() override { program_->attach(nullptr); }

  void poll() override {}

 private:
  std::shared_ptr<Program> program_;
};

json::object read_program_source(Form& form) {
  return {{"name", form.name("name")}};
}

json::object read_program_recipient(Form& form) {
  json::object settings = read_program_source(form);
  settings["timeout"] = definitions::read_span(form, "timeout", "2m", 24h);
  definitions::read_pace(form, settings);
  return settings;
}

}  // namespace

const Kind& program() {
  static const Kind kind{
      .name = "program",
      .read_recipient = read_program_recipient,
      .make_recipient = [](const Site& site) -> std::unique_ptr<bus::Recipient> {
        return std::make_unique<ProgramRecipient>(site);
      },
      .read_source = read_program_source,
      .make_source = [](const Site& site, Inlet& inlet) -> std::unique_ptr<Source> {
        return std::make_unique<ProgramSource>(site, inlet);
      },
      .check_allowed = [](const json::object& settings, const Settings& local) -> Result<> {
        WAYBILL_TRY(command_of(settings, local));
        return {};
      }};
  return kind;
}

}  // namespace waybill::connectors
