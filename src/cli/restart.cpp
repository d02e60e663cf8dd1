#include "cli/restart.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>

#include "base/log.hpp"
#include "cli/configuration.hpp"
#include "cli/process.hpp"

namespace waybill::cli {
namespace {

constexpr int restart_signal = SIGUSR2;
constexpr Duration restart_notice = 1s;

struct NextLife {
  const ServeOptions* options = nullptr;
  std::vector<std::string> command;
  std::atomic<bool> is_wanted = false;
  std::atomic<bool> is_ending = false;  // by a signal, which goes before any restart
};

NextLife& next_life() {
  static NextLife life;
  return life;
}

}  // namespace

void allow_restart(const ServeOptions& options) {
  NextLife& life = next_life();
  life.options = &options;
  std::ifstream arguments("/proc/self/cmdline");
  for (std::string one; std::getline(arguments, one, '\0');) {
    life.command.push_back(life.command.empty() ? own_executable() : one);
  }
}

Result<> ask_for_restart() {
  NextLife& life = next_life();
  if (life.is_ending) {
    return fail(Errc::precondition_failed, "the node is stopping already");
  }
  if (life.command.empty() || access(life.command.front().c_str(), X_OK) != 0) {
    return fail(Errc::precondition_failed, "it would not start again: its executable is missing");
  }
  if (const auto configuration = configuration_of(*life.options); !configuration) {
    return fail(Errc::precondition_failed, "it would not start again: {}",
                configuration.error().text);
  }
  if (!life.is_wanted.exchange(true)) {
    kill(getpid(), restart_signal);
  }
  return {};
}

RestartWatch::RestartWatch(net::Loop& loop, std::function<void()> stop)
    : timer_(loop.clock(), std::move(stop)) {
  loop.on_signal(restart_signal, [this] {
    if (next_life().is_wanted) {
      log_info("restarting");
      timer_.start_within(restart_notice);
    }
  });
  for (const int signal : {SIGTERM, SIGINT}) {
    loop.on_signal(signal, [] { next_life().is_ending = true; });
  }
}

Result<> restart_if_asked(Result<> result) {
  const NextLife& life = next_life();
  return life.is_wanted && !life.is_ending ? replace_process(life.command) : std::move(result);
}

}  // namespace waybill::cli
