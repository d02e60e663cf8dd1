#include "api/visit.hpp"

#include "base/random.hpp"

namespace waybill::api {
namespace {

constexpr Duration patience = 30s;

}  // namespace

Visit::Visit(const CallRef& call, Step step)
    : server_(call->server()),
      call_(call),
      step_(std::move(step)),
      receipt_(random_token()),
      timer_(call->engine().context().clock, [this] { run(); }),
      deadline_(call->engine().context().clock,
                [this] { expel({Errc::io, "the broker could not serve this in time"}); }),
      client_(call->engine().context(), call->host(), call->login(), *this),
      session_(client_, *this) {
  deadline_.start(patience);
}

void Visit::start(const CallRef& call, Step step) {
  const auto visit = std::make_shared<Visit>(call, std::move(step));
  call->server().visits[visit->receipt_] = visit;
  visit->run();
}

void Visit::keep_for(Duration time) {
  kept_ = true;
  deadline_.start(time);
}

void Visit::end() {
  server_.visits.erase(server_.visits.find(receipt_));
}

void Visit::run() {
  if (!call_) {
    return;
  }
  const auto done = call_->http().is_abandoned() ? true : step_(*this);
  if (!done) {
    expel(done.error());
  } else if (*done) {
    call_.reset();
    step_ = nullptr;
    on_message = nullptr;
    if (!kept_) {
      end();
    }
  }
}

void Visit::expel(const Error& why) {
  if (call_) {
    call_->refuse(why);
  }
  end();
}

}  // namespace waybill::api
