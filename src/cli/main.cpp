// The command line.
#include <CLI/CLI.hpp>

#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/adapter.hpp"
#include "cli/check.hpp"
#include "cli/completion.hpp"
#include "cli/import.hpp"
#include "cli/manual.hpp"
#include "cli/remote_commands.hpp"
#include "cli/reset_password.hpp"
#include "cli/restore.hpp"
#include "cli/serve.hpp"
#include "migration/artemis.hpp"

namespace {

using namespace waybill;

constexpr int failed = 1;
constexpr int misused = 2;

// CLI11 tells an option's choices only in the name of its type, as "TYPE:{a,b}".
cli::CommandOutline::Value outline_value(const CLI::Option& option, std::string name) {
  const std::string type = option.get_type_name();
  cli::CommandOutline::Value value{std::move(name), {}, type == "FILE" || type == "DIR"};
  if (const size_t brace = type.find('{'); brace != std::string::npos) {
    std::istringstream choices(type.substr(brace + 1, type.size() - brace - 2));
    for (std::string choice; std::getline(choices, choice, ',');) {
      value.choices.push_back({choice});
    }
  }
  return value;
}

void outline(const CLI::App& app, const std::string& path, std::vector<cli::CommandOutline>& all) {
  cli::CommandOutline command{path};
  cli::CommandOutline::Value own;
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_positional() && own.choices.empty()) {
      own = outline_value(*option, "");
    }
    for (const std::string& name : option->get_lnames()) {
      command.options.push_back({"--" + name, option->get_description()});
      if (option->get_items_expected_max() > 0) {
        command.values.push_back(outline_value(*option, "--" + name));
      }
    }
  }
  for (const CLI::App* child : app.get_subcommands({})) {
    own.choices.push_back({child->get_name(), child->get_description()});
    outline(*child, path + " " + child->get_name(), all);
  }
  command.values.push_back(std::move(own));
  all.push_back(std::move(command));
}

void list_for_manual(const CLI::App& app, const std::string& path,
                     std::vector<cli::ManualEntry>& all) {
  for (const CLI::App* child : app.get_subcommands({})) {
    cli::ManualEntry command{path + " " + child->get_name(), child->get_description()};
    for (const CLI::Option* option : child->get_options()) {
      const std::string type = option->get_type_name();
      if (option != child->get_help_ptr()) {
        (option->get_group() == "Connection" ? command.connection : command.options)
            .push_back({option->get_name(option->get_positional(), true),
                        option->get_items_expected_max() > 0
                            ? type.substr(type.contains('{') ? type.find('{') : 0)
                            : "",
                        option->get_description(), option->get_positional(),
                        option->get_required()});
      }
    }
    all.push_back(command);
    list_for_manual(*child, command.path, all);
  }
}

// CLI11 would repeat the arguments that it cannot place, and one of them may be a password.
std::string explain_misuse(const CLI::App* app, const CLI::Error& error) {
  std::string path = app->get_name();
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    path += " " + app->get_name();
  }
  std::vector<std::string_view> commands;
  for (const CLI::App* child : app->get_subcommands({})) {
    commands.emplace_back(child->get_name());
  }
  const std::vector<std::string> extras = app->remaining();
  const std::string extra = extras.empty() ? "" : extras.front();
  std::string cause = error.what();
  if (extra.starts_with("--") && extra != "--") {
    cause = "there is no option " + extra.substr(0, extra.find('='));
  } else if (!extra.empty() && !commands.empty()) {
    // In `parked replya orders`, the mistyped word was taken for the name of a queue.
    const auto& taken = app->parse_order();
    const bool mistaken = !taken.empty() && taken.front()->get_positional();
    cause = fmt::format("there is no such command; the nearest is '{}'",
                        nearest(mistaken ? taken.front()->results().front() : extra, commands));
  } else if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr) {
    cause = "there are too many arguments, or an unknown option";
  }
  return fmt::format("waybill: {}\nSee '{} --help'.\n", escape_controls(cause), path);
}

int report(const Error& error, int exit_code) {
  std::ignore = std::fflush(stdout);
  fmt::print(stderr, "waybill: {}\n", escape_controls(error.text));
  return exit_code;
}

void add_cluster_options(CLI::App& command, cli::ServeOptions& options) {
  command.add_option("--cluster", options.cluster, "Be a node of the cluster in this database")
      ->type_name("URL");
  command.add_option("--node", options.node, "The node's name there; by default the machine's")
      ->type_name("NAME");
}

CLI::App* add_restore(CLI::App& app, cli::ServeOptions& target, cli::RestoreOptions& options) {
  CLI::App* restore =
      app.add_subcommand("restore", "Bring a backup back, into a folder or a new cluster");
  restore->add_option("file", options.file, "The backup")->required()->type_name("FILE");
  restore->add_option("--data", target.data, "The data folder; it is made if it is missing")
      ->type_name("DIR");
  restore->add_flag("--replace", options.replace, "If that has data, move it aside");
  restore->add_option("--cluster", target.cluster, "The new cluster's database")->type_name("URL");
  restore->add_option("--config", target.config, "The TOML file of one of the cluster's nodes")
      ->type_name("FILE");
  restore->add_flag("--dev", target.dev, "A single database will do");
  restore->add_flag("--check", options.only_check, "Only verify the backup");
  return restore;
}

CLI::App* add_serve(CLI::App& app, cli::ServeOptions& options) {
  CLI::App* serve = app.add_subcommand("serve", "Run the broker");
  serve->add_option("--data", options.data, "The data folder; it is made if it is missing")
      ->required()
      ->type_name("DIR");
  serve->add_option("--config", options.config, "A TOML file of settings")->type_name("FILE");
  serve->add_flag("--dev", options.dev, "Let guest/guest in as an administrator, on loopback only");
  serve->add_option("--port-offset", options.port_offset, "Add this to every port")
      ->check(CLI::Range(-UINT16_MAX, UINT16_MAX).description(""))
      ->type_name("N");
  add_cluster_options(*serve, options);
  return serve;
}

CLI::App* add_adapter(CLI::App& app, cli::AdapterOptions& edge) {
  CLI::App* adapter = app.add_subcommand("adapter", "Run an adapter, which links a site to a hub");
  adapter->add_option("--data", edge.data, "The data folder; it is made if it is missing")
      ->required()
      ->type_name("DIR");
  adapter->add_option("--config", edge.config, "The adapter's TOML file")
      ->required()
      ->type_name("FILE");
  CLI::Option* enrol =
      adapter->add_option("--enrol", edge.enrol, "If that file is missing, get it from the hub")
          ->type_name("URL");
  adapter->add_option("--listen", edge.listen, "For the new file: where the local system calls")
      ->needs(enrol)
      ->type_name("HOST:PORT");
  adapter->add_option("--proxy", edge.proxy, "Likewise: an HTTP proxy on the way to the hub")
      ->needs(enrol)
      ->type_name("URL");
  adapter->add_option("--ca-file", edge.ca_file, "Likewise: who signs the hub's certificate")
      ->needs(enrol)
      ->type_name("FILE");
  return adapter;
}

CLI::App* add_reset_password(CLI::App& app, cli::ServeOptions& options, std::string& user) {
  CLI::App* reset = app.add_subcommand(
      "reset-password", "Give an administrator a new password, in a folder that is not in use");
  reset->add_option("--data", options.data, "The data folder")->required()->type_name("DIR");
  reset->add_option("--user", user, "The user; by default admin")->type_name("NAME");
  reset->add_option("--config", options.config, "For a cluster's node: its TOML file")
      ->type_name("FILE");
  add_cluster_options(*reset, options);
  return reset;
}

CLI::App* add_artemis_import(CLI::App& app, migration::ImportOptions& site) {
  CLI::App* artemis = app.add_subcommand("import", "Turn Artemis's broker.xml into definitions");
  artemis->add_option("file", site.file, "The broker.xml")->required()->type_name("FILE");
  artemis->add_option("-o,--output", site.output, "The YAML to write; by default standard output")
      ->type_name("FILE");
  artemis->add_option("--write-config", site.configuration, "A new TOML file, for the trace log")
      ->type_name("FILE");
  return artemis;
}

// After the remote commands, which make the group `cluster`.
CLI::App* add_cluster_import(CLI::App& app, cli::ServeOptions& options) {
  CLI::App* import = app.get_subcommand("cluster")->add_subcommand(
      "import", "Copy a stopped single node's data into a new cluster");
  import->group("Commands");
  import->add_option("--data", options.data, "The node's data folder")
      ->required()
      ->type_name("DIR");
  import->add_option("--cluster", options.cluster, "The cluster's database")->type_name("URL");
  import->add_option("--config", options.config, "The TOML file of one of the cluster's nodes")
      ->type_name("FILE");
  import->add_flag("--dev", options.dev, "A single database will do");
  return import;
}

int run(int argc, char** argv) {
  CLI::App app("Waybill, a message broker", "waybill");
  app.set_version_flag("--version", std::string(version()));
  app.require_subcommand(1);
  app.failure_message(explain_misuse);

  cli::ServeOptions options;
  const CLI::App* serve = add_serve(app, options);

  cli::AdapterOptions edge;
  const CLI::App* adapter = add_adapter(app, edge);

  CLI::App* check = app.add_subcommand("check", "Verify a data folder that is not in use");
  check->add_option("--data", options.data, "The data folder")->required()->type_name("DIR");

  cli::RestoreOptions restoring;
  CLI::App* restore = add_restore(app, options, restoring);

  std::string user = "admin";
  const CLI::App* reset = add_reset_password(app, options, user);

  migration::ImportOptions site;
  const CLI::App* artemis = add_artemis_import(app, site);

  std::string shell;
  CLI::App* completion = app.add_subcommand("completion", "Print a shell's completion script");
  completion->add_option("shell", shell, "The shell")
      ->required()
      ->check(CLI::IsMember(std::vector<std::string>{"bash", "zsh", "fish"}));

  const CLI::App* manual = app.add_subcommand("manual", "Print the manual page, for man -l -");

  cli::RemoteCall remote_call;
  cli::add_remote_commands(app, remote_call);

  const CLI::App* import = add_cluster_import(app, options);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : misused;
  }
  if (remote_call.run) {
    const Result<> result = remote_call.run();
    return result ? 0 : report(result.error(), remote::exit_code(result.error()));
  }
  Result<> result;
  if (serve->parsed()) {
    result = cli::serve(options);
  } else if (adapter->parsed()) {
    result = cli::run_adapter(edge);
  } else if (check->parsed()) {
    result = cli::check(options.data);
  } else if (restore->parsed()) {
    result = cli::restore(options, restoring);
  } else if (import->parsed()) {
    result = cli::import_into_cluster(options);
  } else if (artemis->parsed()) {
    result = migration::import_artemis(site);
  } else if (reset->parsed()) {
    result = cli::reset_password(options, user);
  } else if (manual->parsed()) {
    std::vector<cli::ManualEntry> commands;
    list_for_manual(app, app.get_name(), commands);
    fmt::print("{}", cli::manual_page(commands));
  } else {
    std::vector<cli::CommandOutline> commands;
    outline(app, app.get_name(), commands);
    fmt::print("{}", cli::completion_script(shell, commands));
  }
  return result ? 0 : report(result.error(), failed);
}

}  // namespace

int main(int argc, char** argv) try {
  return run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "waybill: " << error.what() << '\n';
  return failed;
}
