#include "cli/serve.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include <csignal>

#include "base/quantities.hpp"
#include "base/random.hpp"
#include "base/version.hpp"
#include "cli/node.hpp"
#include "protocols/amqp/server.hpp"

namespace waybill::cli {
namespace {

constexpr const char* password_file = "admin-password";

void prepare_process() {
  // Blocks and buffers come and go by the thousand a second. These keep them in one heap, where
  // they are used again, rather than mapped and faulted in each time.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 4 * mib);
  mallopt(M_TRIM_THRESHOLD, 8 * mib);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // A closed log pipe or a file size limit is then an error of one call, not the end.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
}

Result<> place_listener(net::Address& address, const ServeOptions& options) {
  const int port = address.port + options.port_offset;
  if (port < 1 || port > UINT16_MAX) {
    return fail(Errc::malformed, "port {} with --port-offset {} is not a port", address.port,
                options.port_offset);
  }
  address.port = port;
  if (options.dev && !net::is_loopback(address.host).value_or(false)) {
    return fail(Errc::not_allowed,
                "--dev lets anyone in as guest, so it listens on loopback only, and {} is not",
                address.host);
  }
  return {};
}

// The file comes first: after a crash between the two, the next start makes both again.
Result<> add_first_user(Node& node) {
  const std::string password = random_token();
  WAYBILL_TRY(node.folder().write_file(password_file, password + "\n"));
  node.engine().users().add_administrator("admin", password);
  return {};
}

void print_summary(Node& node, const Configuration& configuration, const ServeOptions& options) {
  size_t queues = 0;
  uint64_t messages = 0;
  for (const auto& [host_name, host] : node.engine().hosts()) {
    for (const auto& [name, queue] : host->queues()) {
      ++queues;
      messages += queue->size();
    }
  }
  const auto folder = std::filesystem::absolute(node.folder().path()).lexically_normal();
  const auto line = [](Bytes label, const std::string& text) {
    fmt::print("  {:<12}{}\n", label, text);
  };
  fmt::print("Waybill {} is ready\n", version());
  line("AMQP 0-9-1", configuration.amqp_address.text());
  line("Data", fmt::format("{} ({} queues, {} messages, {} free)", folder.string(), queues,
                           messages, format_size(node.engine().context().store.space().free())));
  if (std::error_code unknown; std::filesystem::exists(folder / password_file, unknown)) {
    line("Login", fmt::format("admin, with the password in {}", (folder / password_file).string()));
  }
  if (options.dev) {
    line("Login", "guest, with the password guest (for this run only)");
  }
  std::ignore = std::fflush(stdout);
}

}  // namespace

Result<> serve(const ServeOptions& options) {
  auto configuration =
      options.config.empty() ? Configuration() : read_configuration(options.config);
  WAYBILL_TRY(configuration);
  WAYBILL_TRY(place_listener(configuration->amqp_address, options));
  set_log_level(configuration->log_level);
  prepare_process();

  auto opened = Node::open(options.data, storage::DataFolder::IfMissing::create, *configuration);
  WAYBILL_TRY(opened);
  Node& node = **opened;
  engine::Engine& engine = node.engine();
  WAYBILL_TRY(engine.recover());
  if (engine.users().empty()) {
    WAYBILL_TRY(add_first_user(node));
  }
  if (options.dev) {
    engine.users().add_temporary("guest", "guest");
  }
  for (const std::string& name : configuration->virtual_hosts) {
    engine.add_host(name);
  }

  WAYBILL_TRY(engine.context().store.journal().flush_here());

  amqp::Server amqp{engine, configuration->amqp};
  WAYBILL_TRY(node.loop().listen(configuration->amqp_address,
                                 [&](net::Stream& stream) { return amqp.accept(stream); }));
  print_summary(node, *configuration, options);
  auto result = node.run();
  node.loop().shut_down();  // the connections go before their servers
  return result;
}

}  // namespace waybill::cli
