#include "cli/cluster_node.hpp"

#include <csignal>

#include "cli/engine_thread.hpp"
#include "cli/process.hpp"
#include "cli/restart.hpp"
#include "cli/summary.hpp"
#include "membership/switchboard.hpp"

namespace waybill::cli {
namespace {

using membership::Service;
using Errand = std::function<Result<>(Node&, api::Server&)>;

class ClusterNode {
 public:
  ClusterNode(net::Loop& loop, Listeners& listeners, Premises& premises,
              postgres::Database::Address database)
      : loop_(loop),
        listeners_(listeners),
        premises_(premises),
        steward_(loop, premises.configuration.cluster, std::move(database), hooks()),
        switchboard_(loop, steward_, premises.configuration.http.request_timeout) {
    for (const int signal : {SIGTERM, SIGINT}) {
      loop.on_signal(signal, [this] { steward_.stop(); });
    }
    loop.on_signal(SIGHUP, [this] {
      if (auto* front = dynamic_cast<EngineThread*>(steward_.household().front())) {
        front->reopen_trace_log();
      }
    });
    if (premises.errand) {
      steward_.claim_main();
    }
  }
  ~ClusterNode() { loop_.shut_down(); }

  Result<> run() {
    loop_.run();
    if (result_) {
      log_info("stopped");
    }
    if (premises_.has_hung_thread) {
      exit_with(restart_if_asked(result_));
    }
    return result_;
  }

 private:
  membership::Steward::Hooks hooks() {
    return {.house =
                [this](const membership::Tenancy& tenancy, auto bulletin) {
                  return EngineThread::start(premises_, tenancy, std::move(bulletin));
                },
            .open_port =
                [this](const net::Address& address, const net::MutualTls& tls) {
                  return switchboard_.open_port(address, tls);
                },
            .round_ended = [this] { look_around(); },
            .stopping =
                [this] {
                  log_info("stopping");
                  // Whoever has retired it may be watching that through this very node.
                  if (!steward_.is_retiring()) {
                    loop_.stop_connections(net::Loop::Which::clients);
                  }
                },
            .ended =
                [this](Result<> result) {
                  result_ = std::move(result);
                  loop_.stop();
                }};
  }

  void look_around() {
    switchboard_.review();
    if (!premises_.errand && steward_.unreadiness().empty() && !std::exchange(was_ready_, true)) {
      open_to_clients();
    }
  }

  void open_to_clients() {
    auto opened = listeners_.open(loop_, {.amqp = switchboard_.entrance(Service::amqp),
                                          .stomp = switchboard_.entrance(Service::stomp),
                                          .mqtt = switchboard_.entrance(Service::mqtt),
                                          .openwire = switchboard_.entrance(Service::openwire),
                                          .http = switchboard_.entrance(Service::http)});
    if (!opened) {
      steward_.stop_for(std::move(opened.error()));
      return;
    }
    const Configuration& configuration = premises_.configuration;
    SummaryLines lines;
    lines.emplace_back(
        "Cluster",
        fmt::format("{} (the node {}, with {} journals in the cluster)", switchboard_.port().text(),
                    configuration.cluster.node, steward_.bulletin().holdings.size()));
    lines.emplace_back("Data", Node::password_file(*premises_.folder).parent_path().string());
    if (!configuration.trace.log.path.empty()) {
      lines.emplace_back("Trace log", configuration.trace.log.path.string());
    }
    print_summary(configuration, listeners_, *premises_.folder, lines, premises_.dev);
  }

  net::Loop& loop_;
  Listeners& listeners_;
  Premises& premises_;
  membership::Steward steward_;
  membership::Switchboard switchboard_;
  RestartWatch restart_watch_{loop_, [this] { steward_.stop(); }};
  Result<> result_;
  bool was_ready_ = false;
};

Result<> run_node(const ServeOptions& options, const Configuration& configuration, Errand errand) {
  auto database = postgres::cluster_address(configuration.cluster.database);
  WAYBILL_TRY(database);
  net::Loop loop;
  const auto listeners = Listeners::prepare(configuration, options.port_offset, options.dev);
  WAYBILL_TRY(listeners);
  const auto folder = Node::open_cluster_folder(options.data);
  WAYBILL_TRY(folder);
  Premises premises{configuration, **listeners, *folder, options.dev, std::move(errand)};
  std::error_code ignored;  // each run has a new folder in it
  std::filesystem::remove_all(premises.scratch(), ignored);

  return ClusterNode(loop, **listeners, premises, std::move(*database)).run();
}

}  // namespace

Result<> serve_in_cluster(const ServeOptions& options, const Configuration& configuration) {
  return run_node(options, configuration, {});
}

Result<> run_errand_in_cluster(const ServeOptions& options, const Configuration& configuration,
                               Errand errand) {
  bool is_done = false;
  WAYBILL_TRY(run_node(options, configuration, [&](Node& node, api::Server& api) -> Result<> {
    WAYBILL_TRY(errand(node, api));
    is_done = true;
    return {};
  }));
  if (!is_done) {
    return fail(Errc::forced, "it was stopped before it had the main journal, so nothing is done");
  }
  return {};
}

}  // namespace waybill::cli
