#include "adapter/commands.hpp"

#include "adapter/step_run.hpp"
#include "base/log.hpp"
#include "bus/commands.hpp"
#include "bus/error_log.hpp"

namespace waybill::adapter {
namespace {

constexpr size_t most_kept_of_an_output = 64 * kib;
constexpr size_t most_kept_of_all = 256 * kib;

// The numbers are stored.
enum class Stage : uint8_t {
  ready,       // for its next step
  running,     // the step may have started
  restarting,  // likewise, and it is one that restarts
  failed,
};

struct Progress {
  static Progress decode(Table note) {
    return {static_cast<Stage>(note.integer("stage")), static_cast<size_t>(note.integer("next")),
            Time(Duration(note.integer("since"))),     std::string(note.text("done")),
            std::string(note.text("failure")),         std::string(note.text("cause"))};
  }

  std::string encode() const {
    return TableWriter()
        .integer("stage", std::to_underlying(stage))
        .integer("next", static_cast<int64_t>(next))
        .integer("since", milliseconds_of(since))
        .text("done", done)
        .text("failure", failure)
        .text("cause", cause)
        .bytes();
  }

  Stage stage = Stage::ready;
  size_t next = 0;  // the first step that has not succeeded
  Time since;
  // The result's elements: for the steps that have succeeded, and for the one that has not.
  std::string done;
  std::string failure;
  std::string cause;
};

}  // namespace

// One system's command, whenever it has one.
class Commands::Errand {
 public:
  Errand(Outpost& outpost, const Configuration& configuration)
      : outpost_(outpost),
        configuration_(configuration),
        context_(outpost.bus().engine().context()),
        message_key_("command " + outpost.address()),
        progress_key_("command-progress " + outpost.address()),
        timer_(context_.clock, [this] { go_on(); }) {
    if (!is_blocking()) {
      return;
    }
    const storage::Journal::Group together(context_.store.journal());
    progress_ = Progress::decode(Table(context_.ledger.find(progress_key_)));
    if (const auto read = read_steps(); !read || progress_.next >= steps_.size()) {
      end(bus::outcome::refused, "this version of the adapter cannot read it");
    } else if (progress_.stage == Stage::restarting) {
      take({.attributes = R"( restarted="true")"});
    } else if (progress_.stage == Stage::running) {
      take({"was interrupted, since the adapter stopped"});
    } else if (progress_.stage == Stage::ready) {
      timer_.start(0ms);
    }
  }

  bool is_blocking() const { return !context_.ledger.find(message_key_).empty(); }
  bool has_failed() const { return progress_.stage == Stage::failed; }
  std::string header(Bytes name) const {
    return std::string(engine::Publication(message()).properties().headers().text(name));
  }

  json::object describe() const {
    return {{"id", header(envelope::message_id)},
            {"source", header(envelope::source)},
            {"state", has_failed() ? "failed" : "running"},
            {"step", step().title()},
            {"cause", progress_.cause},
            {"since", milliseconds_of(progress_.since)}};
  }

  void begin(const engine::Publication& command) {
    Message kept = command.message();
    // The ledger is in memory, and one byte too many is enough to refuse it.
    kept.body = kept.body.substr(0, bus::max_command_size + 1);
    context_.ledger.put(message_key_, kept.encode());
    progress_ = {.since = context_.clock.now()};
    if (const auto checked = check(command); checked) {
      log_info("'{}' is blocked by the command {} from '{}'", outpost_.address(),
               header(envelope::message_id), header(envelope::source));
      get_ready();
    } else {
      end(bus::outcome::refused, checked.error().text);
    }
  }

  void get_ready() {
    outpost_.bus().alerts().resolve(bus::alert::command_failed, outpost_.address());
    progress_.failure.clear();
    progress_.cause.clear();
    enter(Stage::ready);
    timer_.start(0ms);
  }

  void unblock(Bytes user) {
    const storage::Journal::Group together(context_.store.journal());
    if (std::exchange(run_, nullptr) && !has_failed() && progress_.stage != Stage::ready) {
      progress_.failure = StepResult{"was ended"}.to_xml(step());
    }
    end(bus::outcome::unblocked,
        fmt::format("'{}' has unblocked the adapter at {}", user, step().title()));
  }

 private:
  Message message() const { return Message::decode(context_.ledger.find(message_key_)); }
  const bus::CommandStep& step() const { return steps_.at(progress_.next); }

  Result<> read_steps() {
    const engine::Publication command(message());
    auto steps =
        bus::read_command(command.message().body, command.properties().get(Property::content_type));
    WAYBILL_TRY(steps);
    steps_ = std::move(*steps);
    return {};
  }

  Result<> check(const engine::Publication& command) {
    const Table docket = command.message().annotations[link::docket_annotation].table();
    if (!docket.flag(link::docket::is_sealed)) {
      return fail(ErrorCode::command_refused,
                  "it is not as its source sent it, or that may no longer send commands");
    }
    if (command.standing().expires.value_or(Time()) <=
        context_.clock.now() - context_.clock_error) {
      return fail(ErrorCode::command_refused, "it expired at {}", header(envelope::expires));
    }
    WAYBILL_TRY(read_steps());
    for (const bus::CommandStep& one : steps_) {
      WAYBILL_TRY(check_step(one, configuration_, outpost_.settings()));
    }
    return {};
  }

  void enter(Stage stage) {
    progress_.stage = stage;
    context_.ledger.put(progress_key_, progress_.encode());
    context_.store.journal().demand_sync();
    is_noted_ = false;
    ++changes_;
  }

  // Only the timer calls this, so that no run is destroyed inside its own call.
  void go_on() {
    run_.reset();
    if (!is_blocking() || has_failed()) {
      return;
    }
    if (context_.stopping) {
      enter(Stage::ready);  // whatever has been noted, the step has not started
    } else if (is_noted_) {
      start_step();
    } else {
      enter(restarts(step(), configuration_) ? Stage::restarting : Stage::running);
      outpost_.bus().desk().when_synced([this, changes = changes_] {
        if (changes == changes_) {
          is_noted_ = true;
          timer_.start(0ms);
        }
      });
    }
  }

  void start_step() {
    log_info("'{}' runs {}", outpost_.address(), step().title());
    const size_t room = most_kept_of_all - std::min(progress_.done.size(), most_kept_of_all);
    const auto done = [this](const StepResult& result) {
      // On the way down, a program may have failed only because of that. The next start decides.
      if (!context_.stopping || result.fault.empty()) {
        take(result);
      }
    };
    auto run = StepRun::start(outpost_, configuration_,
                              {step(), std::min(room, most_kept_of_an_output), done});
    if (run) {
      run_ = std::move(*run);
    } else {
      take({"could not start: " + run.error().text});
    }
  }

  void take(const StepResult& result) {
    const storage::Journal::Group together(context_.store.journal());
    timer_.start(0ms);
    if (result.fault.empty()) {
      progress_.done += result.to_xml(step());
      ++progress_.next < steps_.size() ? enter(Stage::ready) : end(bus::outcome::done, {});
      return;
    }
    progress_.failure = result.to_xml(step());
    progress_.cause = fmt::format("{} {}", step().title(), result.fault);
    enter(Stage::failed);
    tell(bus::outcome::failed, progress_.cause);
    outpost_.bus().alerts().raise(bus::alert::command_failed, outpost_.address(), [&] {
      return fmt::format("'{}' is blocked by the command {} from '{}': {}", outpost_.address(),
                         header(envelope::message_id), header(envelope::source), progress_.cause);
    });
  }

  void tell(Bytes outcome, const std::string& cause) {
    using bus::escaped_for_xml;
    const std::string id = header(envelope::message_id);
    std::string body =
        fmt::format("<command-result command=\"{}\" system=\"{}\" state=\"{}\">\n",
                    escaped_for_xml(id), escaped_for_xml(outpost_.address()), outcome);
    if (!cause.empty()) {
      body += fmt::format("  <cause>{}</cause>\n", escaped_for_xml(cause));
    }
    body += progress_.done + progress_.failure;
    for (size_t at = progress_.next + (progress_.failure.empty() ? 0 : 1); at < steps_.size();
         ++at) {
      body += fmt::format("  <{} name=\"{}\" state=\"not-run\"/>\n", steps_[at].element(),
                          escaped_for_xml(steps_[at].name));
    }
    body += "</command-result>\n";
    TableWriter headers;
    headers.text(envelope::data_action, outcome)
        .text(envelope::destination, header(envelope::source))
        .text(envelope::correlation_id, id)
        .text(envelope::error_message, bus::to_error_message(cause));
    Properties properties;
    properties.set(Property::headers, headers.bytes());
    // With its docket, the hub lets a command that has not run be sent again.
    const Table docket = outcome == bus::outcome::refused ? message().annotations : Table();
    send_to_hub(outpost_.bus().engine(), outpost_.address(),
                {link::kind::result, {}, properties.encode(), body, docket, context_.clock.now()});
    log_info("the command {} for '{}': {}{}{}", id, outpost_.address(), outcome,
             cause.empty() ? "" : ", ", cause);
  }

  void end(Bytes outcome, const std::string& cause) {
    outpost_.report_delivered(message());
    tell(outcome, cause);
    context_.ledger.erase(message_key_);
    context_.ledger.erase(progress_key_);
    context_.store.journal().demand_sync();
    outpost_.bus().alerts().resolve(bus::alert::command_failed, outpost_.address());
    progress_ = {};
    steps_ = {};
    ++changes_;
    outpost_.review();
  }

  Outpost& outpost_;
  const Configuration& configuration_;
  engine::Context& context_;
  const std::string message_key_;
  const std::string progress_key_;
  std::vector<bus::CommandStep> steps_;
  Progress progress_;
  bool is_noted_ = false;  // that the step may have started, on disk
  uint64_t changes_ = 0;
  std::unique_ptr<StepRun> run_;
  Timer timer_;
};

Commands::Commands(Adapter& adapter, const Configuration& configuration) {
  for (Outpost& outpost : adapter.outposts()) {
    errands_[&outpost] = std::make_unique<Errand>(outpost, configuration);
  }
  adapter.add(*this);
}

Commands::~Commands() = default;

Commands::Errand* Commands::find(const Outpost& outpost) const {
  Errand* errand = find_in(errands_, &outpost);
  return errand->is_blocking() ? errand : nullptr;
}

Result<> Commands::check_open(const Outpost& outpost) const {
  if (const Errand* errand = find(outpost)) {
    return fail(
        ErrorCode::blocked, "the adapter is blocked by the command {}, {}; try again later",
        errand->header(envelope::message_id),
        errand->has_failed() ? "which has failed and waits for an operator" : "which is running");
  }
  return {};
}

bool Commands::claim(Outpost& outpost, const engine::Publication& publication) {
  if (publication.properties().headers().text(envelope::data_type) != engine::command_type) {
    return false;
  }
  errands_.at(&outpost)->begin(publication);
  return true;
}

json::value Commands::describe(const Outpost& outpost) const {
  const Errand* errand = find(outpost);
  return errand != nullptr ? json::value(errand->describe()) : json::value();
}

Result<> Commands::retry(const Outpost& outpost) {
  Errand* errand = find(outpost);
  if (errand == nullptr || !errand->has_failed()) {
    return fail(Errc::precondition_failed, "it has no failed step to retry");
  }
  errand->get_ready();
  return {};
}

Result<> Commands::unblock(const Outpost& outpost, Bytes user) {
  Errand* errand = find(outpost);
  if (errand == nullptr) {
    return fail(Errc::precondition_failed, "it is not blocked");
  }
  errand->unblock(user);
  return {};
}

}  // namespace waybill::adapter
