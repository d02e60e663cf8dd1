#include "cli/adapter.hpp"

#include <unistd.h>

#include <csignal>

#include "adapter/file_service.hpp"
#include "adapter/watchman.hpp"
#include "base/quantities.hpp"
#include "base/version.hpp"
#include "bus/calls.hpp"
#include "cli/adapter_file.hpp"
#include "cli/enrolment.hpp"
#include "cli/listeners.hpp"
#include "cli/node.hpp"
#include "cli/process.hpp"
#include "connectors/connectors.hpp"

namespace waybill::cli {
namespace {

void print_summary(Node& node, const Listeners& listeners, const adapter::Adapter& edge) {
  const auto line = [](Bytes label, const std::string& text) {
    fmt::print("  {:<16}{}\n", label, text);
  };
  fmt::print("Waybill {} adapter is ready\n", version());
  for (const Listeners::Open& listener : listeners.list()) {
    line(listener.label, listener.address.text());
  }
  for (const adapter::Outpost& outpost : edge.outposts()) {
    line("System", fmt::format("{} ({} messages for it, {} for the hub)", outpost.address(),
                               outpost.inbound().count_all(), outpost.outbound().count_all()));
  }
  line("Hub", edge.outposts().front().dialer().url());
  line("Data",
       fmt::format("{} ({} free)",
                   std::filesystem::absolute(node.folder().path()).lexically_normal().string(),
                   format_size(node.engine().context().store.space().free())));
  std::ignore = std::fflush(stdout);
}

// Gives back the memory of work that is over.
class Sweeper final : public adapter::Aide {
 public:
  explicit Sweeper(Clock& clock) : timer_(clock, [this] { look(); }) { timer_.start(interval); }

  // Making a link runs megabytes of OpenSSL that using it does not, and a backlog is about to move.
  void connected(adapter::Outpost& /*outpost*/) override { release_unused_memory(); }

 private:
  static constexpr Duration interval = 5s;
  static constexpr uint64_t comfortable = 18 * mib;

  void look() {
    if (measure_process().memory > comfortable) {
      release_unused_memory();
    }
    timer_.start(interval);
  }

  Timer timer_;
};

// An operator's order to start again. Nobody is at the site to do that, or to mend a failure.
struct Restart {
  const std::string executable = own_executable();
  bool is_wanted = false;
};

adapter::Housing housing_of(Node& node, const AdapterOptions& options, Restart& restart) {
  for (const int signal : {SIGTERM, SIGINT}) {
    node.loop().on_signal(signal, [&restart] { restart.is_wanted = false; });
  }
  const auto check = [&]() -> Result<> {
    if (node.engine().context().stopping) {
      return fail(Errc::precondition_failed, "it is stopping already");
    }
    if (access(restart.executable.c_str(), X_OK) != 0) {
      return fail(Errc::io, "it would not start again, since {} cannot be run", restart.executable);
    }
    if (const auto file = read_adapter_file(options.config); !file) {
      return fail(Errc::malformed, "it would not start again: {}", file.error().text);
    }
    return {};
  };
  const auto space = node.folder().journal().space();
  return {space ? space->total : 0, check, [&] {
            restart.is_wanted |= !node.engine().context().stopping;
            node.begin_stop();
          }};
}

Result<> run_once(const AdapterOptions& options, Restart& restart,
                  std::optional<Logging>& logging) {
  prepare_process();
  prefer_little_memory();
  if (!options.enrol.empty()) {
    WAYBILL_TRY(enrol(options));
  }
  const auto file = read_adapter_file(options.config);
  WAYBILL_TRY(file);
  const adapter::Configuration& configuration = file->adapter;
  logging.emplace(file->node.log, "");
  auto prepared = Listeners::prepare(file->node, 0, false);
  WAYBILL_TRY(prepared);
  release_unused_memory();  // before recovery adds to it
  auto opened = Node::open(options.data, Node::Purpose::serve, file->node);
  WAYBILL_TRY(opened);
  Node& node = **opened;
  const std::unique_ptr<Listeners> listeners = std::move(*prepared);

  bus::Desk desk(node.engine());
  bus::Bus bus(node.environment(), node.loop(), desk, configuration.bus);
  connectors::Connectors connectors(bus, configuration.connectors);
  bus::Calls calls(bus);
  WAYBILL_TRY(bus.restore());
  WAYBILL_TRY(node.engine().recover());
  adapter::Adapter edge(bus, node.reporter(), configuration);
  adapter::FileService files(edge, node.folder().path(), configuration);
  adapter::Commands commands(edge, configuration);
  adapter::Watchman watchman(edge, commands, configuration.backlog_age,
                             housing_of(node, options, restart));
  Sweeper sweeper(node.loop().clock());
  edge.add(sweeper);
  WAYBILL_TRY(edge.start());

  const Listeners::Factories factories{
      .http = net::serve_http(node.loop().clock(), file->node.http, [&](const auto& call) {
        const net::HttpRequest& request = call->request();
        if (adapter::FileService::is_for_files(request)) {
          files.handle(call);
        } else if (bus::Calls::is_for_the_bus(request)) {
          calls.handle(call);
        } else {
          call->respond({404, R"({"error":"not_found","reason":"an adapter serves only /bus/"})"});
        }
      })};
  Result<> result = listeners->open(node.loop(), factories);
  if (result) {
    print_summary(node, *listeners, edge);
    release_unused_memory();
    result = node.run([&] {
      desk.end_turn();
      const bool has_posted = bus.end_turn();
      const bool has_fed = connectors.end_turn();
      edge.end_turn();
      return calls.end_turn() || has_posted || has_fed;
    });
  }
  node.loop().shut_down();  // the connections go before their servers
  return result;
}

}  // namespace

Result<> run_adapter(const AdapterOptions& options) {
  Restart restart;
  std::optional<Logging> logging;
  Result<> result = run_once(options, restart, logging);
  if (!restart.is_wanted) {
    return logging ? logging->noting(result) : result;
  }
  if (!result) {
    log_error("{}", result.error().text);
  }
  logging.reset();
  return replace_process(
      {restart.executable, "adapter", "--data", options.data, "--config", options.config});
}

}  // namespace waybill::cli
