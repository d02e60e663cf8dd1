#include "cli/serve.hpp"

#include <csignal>

#include "base/quantities.hpp"
#include "cli/cluster_node.hpp"
#include "cli/cluster_settings.hpp"
#include "cli/process.hpp"
#include "cli/restart.hpp"
#include "cli/services.hpp"
#include "cli/summary.hpp"

namespace waybill::cli {
namespace {

SummaryLines describe(Node& node) {
  size_t queues = 0;
  uint64_t messages = 0;
  for (const auto& [host_name, host] : node.engine().hosts()) {
    for (const auto& [name, queue] : host->queues()) {
      ++queues;
      messages += queue->size();
    }
  }
  SummaryLines lines;
  lines.emplace_back(
      "Data", fmt::format("{} ({} queues, {} messages, {} free)",
                          Node::password_file(node.folder()).parent_path().string(), queues,
                          messages, format_size(node.engine().context().store.space().free())));
  if (trace::Log* log = node.tracer().log();
      log != nullptr && !log->writer().status().path.empty()) {
    lines.emplace_back("Trace log", log->writer().status().path);
  }
  return lines;
}

Result<> serve_alone(const ServeOptions& options, const Configuration& configuration) {
  auto prepared = Listeners::prepare(configuration, options.port_offset, options.dev);
  WAYBILL_TRY(prepared);
  auto opened = Node::open(options.data, Node::Purpose::serve, configuration);
  WAYBILL_TRY(opened);
  Node& node = **opened;
  const std::unique_ptr<Listeners> listeners = std::move(*prepared);

  const std::unique_ptr<Services> services = Services::make(node, configuration);
  WAYBILL_TRY(services->recover(options.dev));
  if (trace::Log* log = node.tracer().log()) {
    node.loop().on_signal(SIGHUP, [log] { log->writer().reopen(); });
  }
  const RestartWatch restart_watch(node.loop(), [&node] { node.begin_stop(); });
  Result<> result = listeners->open(node.loop(), services->factories());
  if (result) {
    services->introduce(*listeners);
    print_summary(configuration, *listeners, node.folder(), describe(node), options.dev);
    result = node.run([&] { return services->end_turn(); });
  }
  if (node.is_hung()) {
    exit_with(restart_if_asked(result));
  }
  return result;
}

}  // namespace

Result<Configuration> configuration_of(const ServeOptions& options) {
  auto configuration =
      options.config.empty() ? Configuration() : read_configuration(options.config);
  WAYBILL_TRY(configuration);
  WAYBILL_TRY(complete_cluster_settings(configuration->cluster, options));
  return configuration;
}

Result<> serve(const ServeOptions& options) {
  auto configuration = configuration_of(options);
  WAYBILL_TRY(configuration);
  prepare_process();
  const bool is_alone = configuration->cluster.database.empty();
  allow_restart(options);
  const auto run = [&] {
    const Logging logging(configuration->log, configuration->cluster.node);
    configuration->trace.log.copy_to = logging.trace_copier();
    return logging.noting(is_alone ? serve_alone(options, *configuration)
                                   : serve_in_cluster(options, *configuration));
  };
  return restart_if_asked(run());  // once the last lines of the log are shipped
}

}  // namespace waybill::cli
