// The bot's answers, which go one at a time and in order, at the pace that Telegram asks for. The
// engine's thread only.
#pragma once

#include <deque>

#include "telegram/client.hpp"

namespace waybill::telegram {

class Outbox {
 public:
  Outbox(Client& client, Clock& clock) : client_(client), pause_(clock, [this] { send_first(); }) {}

  // It is dropped if too many wait, or after a few failures: its reader can ask again.
  void add(Request request);

 private:
  void send_first();
  void take(const Outcome& outcome);

  Client& client_;
  std::deque<Request> waiting_;  // the first is under way
  int attempts_ = 0;
  Timer pause_;
};

}  // namespace waybill::telegram
