#include "bus/visit.hpp"

#include "base/random.hpp"

namespace waybill::bus {
namespace {

constexpr Duration visit_patience = 30s;

}  // namespace

Visit::Visit(Desk& desk, engine::VirtualHost& host, engine::Login login, Errand errand)
    : desk_(desk),
      errand_(std::move(errand)),
      receipt_(random_token()),
      timer_(desk.engine().context().clock, [this] { run(); }),
      deadline_(desk.engine().context().clock,
                [this] { expel({Errc::io, "the broker could not serve this in time"}); }),
      client_(desk.engine().context(), host, std::move(login), *this),
      session_(client_, *this) {
  deadline_.start(visit_patience);
}

void Visit::start(Desk& desk, engine::VirtualHost& host, engine::Login login, Errand errand) {
  const auto visit = std::make_shared<Visit>(desk, host, std::move(login), std::move(errand));
  desk.visits[visit->receipt_] = visit;
  visit->run();
}

Result<std::optional<engine::Session::Published>> Visit::try_publish(Message message) {
  if (forwarded_) {
    return client_.has_all_promised() ? std::exchange(forwarded_, std::nullopt) : std::nullopt;
  }
  const engine::Hindrance hindrance = client_.admit(message.body.size());
  if (hindrance == engine::Hindrance::disk) {
    return fail(Errc::no_space, "publishers are held, since the disk is nearly full");
  }
  if (hindrance != engine::Hindrance::none) {
    return std::nullopt;
  }
  message.arrived = client_.context().clock.now();
  engine::Publication publication;
  WAYBILL_TRY(publication.take(message));
  auto published = session_.publish(publication, true);
  WAYBILL_TRY(published);
  if (published->journaled && !client_.has_all_promised()) {
    forwarded_ = *published;
    client_.await_sync(client_.demand_sync());
  }
  return published->waits || forwarded_ ? std::nullopt : std::optional(*published);
}

void Visit::keep_for(Duration time) {
  kept_ = true;
  deadline_.start(time);
}

void Visit::end() {
  desk_.visits.erase(desk_.visits.find(receipt_));
}

void Visit::run() {
  if (!errand_.http) {
    return;
  }
  const auto done = errand_.http->is_abandoned() ? true : errand_.step(*this);
  if (!done) {
    expel(done.error());
  } else if (*done) {
    errand_ = {};
    on_message = nullptr;
    if (!kept_) {
      end();
    }
  }
}

void Visit::expel(const Error& why) {
  if (errand_.http) {
    errand_.refuse(why);
  }
  end();
}

}  // namespace waybill::bus
