// What a Socket leaves to the wire worker: a client's TLS when that is much work, and its output in
// a wide fan-out. The socket touches neither its TLS nor its descriptor's data meanwhile, and
// catches up afterwards.
#include "net/socket.hpp"

namespace waybill::net {

// `done` is called unless the socket has ended by then.
template <typename Work, typename Done>
void Socket::lend(Work work, Done done) {
  is_lent_ = true;
  ++reactor_.lent_sockets;
  reactor_.Workers::run(Worker::wire, std::move(work),
                        [self = shared_from_this(), done](auto made) {
                          self->is_lent_ = false;
                          --self->reactor_.lent_sockets;
                          if (!self->self_) {
                            self->close_descriptor();
                          } else if (self->state_ != State::ended) {
                            done(std::move(made));
                          }
                        });
}

void Socket::shake_hands_on_worker() {
  lend([&tls = *tls_] { return tls.shake_hands(); },
       [this](const Result<bool>& is_done) { conclude_opening(is_done); });
}

// An end of the input stays with the TLS connection, for the next read to find.
void Socket::read_on_worker() {
  const size_t wanted = std::max(protocol_->appetite(), TlsConnection::least_read);
  kept_.reserve(wanted);
  const size_t had = kept_.size();
  lend(
      [&tls = *tls_, input = std::move(kept_), wanted]() mutable {
        char* to = input.reserve(wanted);
        input.commit(to + std::max<ssize_t>(tls.receive(to, wanted), 0));
        return std::move(input);
      },
      [this, had](Buffer input) {
        kept_ = std::move(input);
        const size_t count = kept_.size() - had;
        bytes_received_ += count;
        owes_read_ = tls_->has_input_ended();
        reads_much_ = count >= worth_lending && !owes_read_;
        if (state_ == State::open && !paused_) {
          offer(kept_.view());
        }
        catch_up();
      });
}

// In a wide fan-out the kernel's part is the larger one. The loop still does its share of that
// whenever the workers are behind.
bool Socket::is_better_sent_by_worker(size_t sendable) {
  constexpr size_t large = 4 * kib;
  constexpr size_t few = 16;
  constexpr size_t most_for_a_worker = 16;
  if (may_lend() && sendable >= worth_lending) {
    return true;
  }
  return is_client_ && state_ == State::open && sendable >= large && ++reactor_.large_sends > few &&
         reactor_.lent_sockets < most_for_a_worker * reactor_.width(Worker::wire);
}

// The worker gets a copy, since the protocol goes on writing.
void Socket::send_on_worker(size_t sendable) {
  const size_t offered = std::min(sendable, Protocol::max_read);
  owes_flush_ |= offered < sendable;
  Buffer copy = reactor_.buffers.take();
  copy.append({output_.data(), offered});
  lend(
      [descriptor = socket_.native_handle(), tls = tls_.get(), copy = std::move(copy)]() mutable {
        const ssize_t count = send(descriptor, tls, copy.view());
        return std::pair(count, std::move(copy));
      },
      [this, offered](std::pair<ssize_t, Buffer> sent) {
        reactor_.buffers.give_back(std::move(sent.second));
        note_sent(sent.first, offered);
        catch_up();
      });
}

// Reading goes first, and output at the end of the turn, so that neither starves the other.
void Socket::catch_up() {
  if (state_ == State::ended) {
    return;
  }
  if (std::exchange(owes_flush_, false)) {
    output();
  }
  if (broken_) {
    read_to_end();
  } else if (std::exchange(owes_read_, false)) {
    read_and_await();
  } else {
    await_input();
  }
}

}  // namespace waybill::net
