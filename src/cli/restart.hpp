// A node that stops cleanly and starts again by itself, under the same process id, so that it needs
// no supervisor to do it. There is one for the process.
#pragma once

#include "cli/serve.hpp"
#include "net/loop.hpp"

namespace waybill::cli {

// The first thread, before any other starts. The options must outlive the run.
void allow_restart(const ServeOptions& options);

// Any thread. It is refused if the node would not come up again.
Result<> ask_for_restart();

// On the loop that takes the process's signals. It calls `stop` a moment after a restart is asked
// for, so that the answer gets out first.
class RestartWatch {
 public:
  RestartWatch(net::Loop& loop, std::function<void()> stop);

 private:
  Timer timer_;
};

// Once the node has stopped with that result. It returns only if it does not start again.
Result<> restart_if_asked(Result<> result);

}  // namespace waybill::cli
