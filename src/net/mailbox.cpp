#include "net/mailbox.hpp"

#include <sys/eventfd.h>

#include <system_error>
#include <utility>

namespace waybill::net {
namespace {

// It has rung already, for what was posted before.
int make_bell() {
  const int bell = eventfd(1, EFD_CLOEXEC);
  if (bell < 0) {
    throw std::system_error(errno, std::generic_category(), "eventfd");
  }
  return bell;
}

}  // namespace

Mailbox::Reader::Reader(Loop& loop, std::shared_ptr<Mailbox> mailbox)
    : mailbox_(std::move(mailbox)), bell_(loop, make_bell()) {
  listen();
  const std::lock_guard lock(mailbox_->mutex_);
  mailbox_->bell_ = bell_.descriptor();
}

Mailbox::Reader::~Reader() {
  std::vector<Action> dropped;
  const std::lock_guard lock(mailbox_->mutex_);
  mailbox_->is_closed_ = true;
  dropped.swap(mailbox_->actions_);
}

void Mailbox::Reader::listen() {
  bell_.when_readable([this] {
    eventfd_t rings = 0;
    eventfd_read(bell_.descriptor(), &rings);
    listen();
    std::unique_lock lock(mailbox_->mutex_);
    const std::vector<Action> actions = std::exchange(mailbox_->actions_, {});
    lock.unlock();
    for (const Action& action : actions) {
      action();
    }
  });
}

void Mailbox::post(Action action) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) {
    return;
  }
  actions_.push_back(std::move(action));
  if (bell_ >= 0 && actions_.size() == 1) {
    eventfd_write(bell_, 1);
  }
}

}  // namespace waybill::net
