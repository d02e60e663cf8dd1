#include "remote/signals.hpp"

#include <csignal>
#include <initializer_list>
#include <tuple>

namespace waybill::remote {
namespace {

volatile std::sig_atomic_t caught = 0;

}  // namespace

void catch_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { caught = 1; };
  action.sa_flags = SA_RESETHAND;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (signal != SIGHUP || inherited.sa_handler != SIG_IGN) {  // as under nohup
      sigaction(signal, &action, nullptr);
    }
  }
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
}

bool interrupted() {
  return caught != 0;
}

}  // namespace waybill::remote
