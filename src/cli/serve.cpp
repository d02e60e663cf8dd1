#include "cli/serve.hpp"

#include <csignal>

#include "base/quantities.hpp"
#include "base/version.hpp"
#include "bus/calls.hpp"
#include "bus/hooks.hpp"
#include "cli/listeners.hpp"
#include "cli/node.hpp"
#include "cli/process.hpp"
#include "connectors/connectors.hpp"
#include "console/pages.hpp"
#include "files/service.hpp"
#include "link/enrolments.hpp"
#include "link/file_office.hpp"
#include "link/roster.hpp"
#include "net/websocket.hpp"
#include "protocols/amqp/server.hpp"
#include "protocols/stomp/boundary.hpp"

namespace waybill::cli {
namespace {

constexpr const char* first_user = "admin";

Result<> add_first_definitions(Node& node, const Configuration& configuration, bool dev) {
  engine::Engine& engine = node.engine();
  std::vector<std::string> new_hosts;
  for (const std::string& name : configuration.virtual_hosts) {
    if (engine.find_host(name) == nullptr) {
      new_hosts.push_back(engine.add_host(name).name());
    }
  }
  if (engine.users().all().empty()) {
    WAYBILL_TRY(node.give_password(first_user));
    new_hosts = keys_of(engine.hosts());
  }
  if (const auto administrator = engine.users().find(first_user);
      administrator && !new_hosts.empty()) {
    for (const std::string& host : new_hosts) {
      administrator->grant({host, std::nullopt}, {".*", ".*", ".*"});
    }
    engine.users().save(*administrator);
  }
  if (dev) {
    engine.logins().add_temporary("guest", "guest");
  }
  return engine.context().store.journal().flush_here();
}

net::websocket::Server websocket_for(const Configuration& configuration,
                                     const Listeners::Factories& factories) {
  // With room for headers, so that a body just over the limit gets its own protocol's error.
  return {{.allowed_origins = configuration.allowed_origins,
           .max_message_size = configuration.engine.max_message_size + mib},
          {{{"v12.stomp", "v11.stomp", "v10.stomp"}, factories.stomp, stomp::first_frame_size},
           {{"mqtt", "mqttv3.1", "mqttv3.1.1"}, factories.mqtt}}};
}

api::NodeFacts facts_of(Listeners& listeners, const std::filesystem::path& data) {
  std::error_code unknown;
  const uint64_t disk_size = std::filesystem::space(data, unknown).capacity;
  api::NodeFacts facts{.name = node_name(),
                       .certificate_expiry = [&] { return listeners.certificate_expiry(); },
                       .usage = measure_process,
                       .disk_size = unknown ? 0 : disk_size};
  for (const Listeners::Open& listener : listeners.list()) {
    facts.listeners.push_back({std::string(listener.protocol), listener.address});
    if (listener.is_http()) {
      facts.listeners.push_back({listener.protocol + "/web-stomp", listener.address});
      facts.listeners.push_back({listener.protocol + "/web-mqtt", listener.address});
    }
  }
  return facts;
}

std::string own_origin(const Listeners& listeners) {
  for (const Listeners::Open& listener : listeners.list()) {
    if (listener.is_http()) {
      const net::Address& at = listener.address;
      const bool is_everywhere = at.host == "0.0.0.0" || at.host == "::";
      return fmt::format("{}://{}", listener.protocol,
                         is_everywhere ? fmt::format("{}:{}", host_name(), at.port) : at.text());
    }
  }
  return "http://" + host_name();
}

void print_summary(std::FILE* out, Node& node, const Listeners& listeners, bool dev) {
  size_t queues = 0;
  uint64_t messages = 0;
  for (const auto& [host_name, host] : node.engine().hosts()) {
    for (const auto& [name, queue] : host->queues()) {
      ++queues;
      messages += queue->size();
    }
  }
  const auto line = [out](Bytes label, const std::string& text) {
    fmt::print(out, "  {:<16}{}\n", label, text);
  };
  fmt::print(out, "Waybill {} is ready\n", version());
  for (const Listeners::Open& listener : listeners.list()) {
    line(listener.label, listener.address.text());
    if (listener.is_http()) {
      line("Console", fmt::format("{}://{}/", listener.protocol, listener.address.text()));
      line("WebSocket", fmt::format("{}://{}/ws", listener.protocol == "https" ? "wss" : "ws",
                                    listener.address.text()));
    }
  }
  line("Data", fmt::format("{} ({} queues, {} messages, {} free)",
                           node.password_file().parent_path().string(), queues, messages,
                           format_size(node.engine().context().store.space().free())));
  if (trace::Log* log = node.tracer().log()) {
    line("Trace log", log->writer().status().path);
  }
  if (std::error_code unknown; std::filesystem::exists(node.password_file(), unknown)) {
    line("Login",
         fmt::format("{}, with the password in {}", first_user, node.password_file().string()));
  }
  if (dev) {
    line("Login", "guest, with the password guest (for this run only)");
  }
  std::ignore = std::fflush(out);
}

}  // namespace

Result<> serve(const ServeOptions& options) {
  auto configuration =
      options.config.empty() ? Configuration() : read_configuration(options.config);
  WAYBILL_TRY(configuration);
  set_log_level(configuration->log_level);
  prepare_process();
  auto prepared = Listeners::prepare(*configuration, options.port_offset, options.dev);
  WAYBILL_TRY(prepared);
  auto opened = Node::open(options.data, Node::Purpose::serve, *configuration);
  WAYBILL_TRY(opened);
  Node& node = **opened;
  const std::unique_ptr<Listeners> listeners = std::move(*prepared);

  amqp::Server amqp{node.engine(), configuration->amqp};
  stomp::Server stomp(node.engine(), configuration->stomp);
  mqtt::Server mqtt(node.engine(), configuration->mqtt);
  bus::Desk desk(node.engine());
  bus::Bus bus(node.environment(), node.loop(), desk, configuration->bus);
  connectors::Connectors connectors(bus, configuration->connectors);
  bus::Calls calls(bus);
  bus::Hooks hooks(bus);
  files::Service files(bus, node.folder().path(), configuration->files);
  api::Server api(node.environment(), bus, node.tracer());
  api.files = &files;
  WAYBILL_TRY(bus.restore());
  WAYBILL_TRY(api.restore());
  node.tracer().start_log(configuration->trace.log, {host_name(), node.engine().id()});
  trace::Log* const log = node.tracer().log();
  if (log != nullptr) {
    node.loop().on_signal(SIGHUP, [log] { log->writer().reopen(); });
  }
  WAYBILL_TRY(node.engine().recover());
  WAYBILL_TRY(add_first_definitions(node, *configuration, options.dev));
  link::Stations stations(bus, node.tracer());
  link::Enrolments enrolments(stations);
  link::Roster roster(stations);
  link::FileOffice file_office(stations, files.depot(), node.folder().path(), configuration->files);
  WAYBILL_TRY(roster.restore(node.folder().catalog()));
  api.roster = &roster;
  bus.start();
  stomp.start();
  mqtt.start();

  Listeners::Factories factories{.amqp = [&](net::Stream& stream) { return amqp.accept(stream); },
                                 .stomp = [&](net::Stream& stream) { return stomp.accept(stream); },
                                 .mqtt = [&](net::Stream& stream) { return mqtt.accept(stream); }};
  net::websocket::Server websocket = websocket_for(*configuration, factories);
  factories.http = net::serve_http(node.loop().clock(), configuration->http, [&](const auto& call) {
    const net::HttpRequest& request = call->request();
    if (request.path.size() == 1 && request.path.front() == "ws") {
      websocket.handle(*call);
    } else if (bus::Hooks::is_for_a_hook(request)) {
      hooks.handle(call);
    } else if (link::Enrolments::is_for_an_adapter(request)) {
      enrolments.handle(call);
    } else if (files::Service::is_for_files(request)) {
      files.handle(call);
    } else if (bus::Calls::is_for_the_bus(request)) {
      calls.handle(call);
    } else if (console::is_for_the_console(request)) {
      console::serve(*call);
    } else {
      api.handle(call);
    }
  });
  Result<> result = listeners->open(node.loop(), factories);
  if (result) {
    api.node = facts_of(*listeners, node.folder().path());
    files.start(own_origin(*listeners));
    print_summary(configuration->trace.log.is_stdout() ? stderr : stdout, node, *listeners,
                  options.dev);
    result = node.run([&] {
      desk.end_turn();
      const bool has_posted = bus.end_turn();
      const bool has_fed = connectors.end_turn();
      enrolments.end_turn();
      stations.end_turn();
      file_office.end_turn();
      return calls.end_turn() || has_posted || has_fed;
    });
  }
  if (log != nullptr && log->writer().is_hung()) {
    // All else is done, and waiting for that worker could take for ever.
    if (!result) {
      log_error("{}", result.error().text);
    }
    std::_Exit(result ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  node.loop().shut_down();  // the connections go before their servers
  return result;
}

}  // namespace waybill::cli
