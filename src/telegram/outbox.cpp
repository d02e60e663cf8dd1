#include "telegram/outbox.hpp"

#include "base/log.hpp"

namespace waybill::telegram {
namespace {

constexpr size_t most_waiting_answers = 100;
constexpr int most_answer_attempts = 4;

}  // namespace

void Outbox::add(Request request) {
  if (waiting_.size() < most_waiting_answers) {
    waiting_.push_back(std::move(request));
    if (waiting_.size() == 1) {
      send_first();
    }
  }
}

void Outbox::send_first() {
  ++attempts_;
  client_.call(waiting_.front(), [this](const Outcome& outcome) { take(outcome); });
}

void Outbox::take(const Outcome& outcome) {
  Request& request = waiting_.front();
  if (!outcome && !outcome.error().words.contains("message is not modified")) {
    const auto& [status, words, retry_after] = outcome.error();
    if (status == 400 && request.method == "editMessageText") {  // its message has been deleted
      request.method = "sendMessage";
      request.fields.erase("message_id");
      send_first();
      return;
    }
    if ((status / 100 != 4 || status == 429) && attempts_ < most_answer_attempts) {
      pause_.start(std::max<Duration>(retry_after, 1s));
      return;
    }
    log_warning("Telegram has not taken a {}: {}", request.method, words);
  }
  attempts_ = 0;
  waiting_.pop_front();
  if (!waiting_.empty()) {
    send_first();
  }
}

}  // namespace waybill::telegram
