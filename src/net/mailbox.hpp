// Actions that any thread hands to one loop, which runs them in order. It may outlive that loop.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "net/readiness.hpp"

namespace waybill::net {

class Mailbox {
 public:
  using Action = std::function<void()>;

  // On the loop's thread. Actions wait until there is one, and are dropped once it has gone.
  class Reader {
   public:
    Reader(Loop& loop, std::shared_ptr<Mailbox> mailbox);
    Reader(const Reader&) = delete;
    ~Reader();

   private:
    void listen();

    const std::shared_ptr<Mailbox> mailbox_;
    Readiness bell_;
  };

  void post(Action action);

 private:
  std::mutex mutex_;
  std::vector<Action> actions_;
  int bell_ = -1;  // the reader's eventfd
  bool is_closed_ = false;
};

}  // namespace waybill::net
