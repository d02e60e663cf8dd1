// The command line.
#include <CLI/CLI.hpp>

#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/check.hpp"
#include "cli/serve.hpp"

namespace {

using namespace waybill;

constexpr int failed = 1;
constexpr int misused = 2;

int run(int argc, char** argv) {
  CLI::App app("Waybill, a message broker", "waybill");
  app.set_version_flag("--version", std::string(version()));
  app.require_subcommand(1);

  cli::ServeOptions options;
  CLI::App* serve = app.add_subcommand("serve", "Run the broker");
  serve->add_option("--data", options.data, "The data folder; it is made if it is missing")
      ->required()
      ->type_name("DIR");
  serve->add_option("--config", options.config, "A TOML file of settings")->type_name("FILE");
  serve->add_flag("--dev", options.dev, "Let guest/guest in as an administrator, on loopback only");
  serve->add_option("--port-offset", options.port_offset, "Add this to every port")
      ->check(CLI::Range(-UINT16_MAX, UINT16_MAX).description(""))
      ->type_name("N");

  CLI::App* check = app.add_subcommand("check", "Verify a data folder that is not in use");
  check->add_option("--data", options.data, "The data folder")->required()->type_name("DIR");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : misused;
  }
  const Result<> result = serve->parsed() ? cli::serve(options) : cli::check(options.data);
  if (!result) {
    std::ignore = std::fflush(stdout);
    fmt::print(stderr, "waybill: {}\n", escape_controls(result.error().text));
  }
  return result ? 0 : failed;
}

}  // namespace

int main(int argc, char** argv) try {
  return run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "waybill: " << error.what() << '\n';
  return failed;
}
