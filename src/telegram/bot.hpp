// One bot. It fetches its updates by long polling, answers the people whom it lists, each in their
// own chat, and says nothing at all to anyone else. The engine's thread only.
#pragma once

#include "net/side_thread.hpp"
#include "telegram/buttons.hpp"
#include "telegram/outbox.hpp"
#include "telegram/talk.hpp"

namespace waybill::telegram {

class Bot : public std::enable_shared_from_this<Bot> {
 public:
  // It must be owned by a shared_ptr. The gateway must outlive it.
  Bot(net::Loop& loop, definitions::TelegramBot definition, const operations::Gateway& gateway);

  const definitions::TelegramBot& definition() const { return definition_; }
  // False if that is for another token or way to Telegram, and so needs a new bot.
  bool follow(const definitions::TelegramBot& changed);

  // Why it cannot fetch its updates. Empty if it can.
  const std::string& trouble() const { return trouble_; }
  // {state: starting|up|down, cause, strangers: [{id, name}]}
  json::object describe() const;

  // For Talk. They do nothing for a person who is no longer listed.
  void call_as(int64_t person, operations::ApiRequest request,
               std::function<void(operations::ApiAnswer)> done) const;
  void send(int64_t person, const Screen& screen, std::optional<int64_t> replaces);
  void draw(Chart chart, std::function<void(Result<std::string>)> done);

 private:
  void poll();
  void take(const Outcome& outcome);
  void hear(const json::value& message);
  void press(const json::value& query);
  std::optional<Talk> talk_with(const json::value& sender);
  void note_stranger(const json::value& who);

  Clock& clock_;
  definitions::TelegramBot definition_;
  const operations::Gateway& gateway_;
  Client client_;
  Outbox outbox_{client_, clock_};
  Buttons buttons_{clock_};
  net::SideThread painter_;
  std::optional<int64_t> offset_;  // until Telegram has had it
  bool has_polled_ = false;
  std::string trouble_;
  Duration pause_{};
  json::array strangers_;  // the newest first
  Timer poll_timer_;
};

}  // namespace waybill::telegram
