#include "net/reactor.hpp"

#include <sys/timerfd.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

#include "base/log.hpp"
#include "net/resolver.hpp"
#include "net/socket.hpp"
#include "net/waiter.hpp"

namespace waybill::net {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr std::array<const char*, worker_count> worker_names{
    "commit", "read", "upkeep", "compute", "trace", "log", "files", "transform", "wire"};
// One engine cannot keep more busy.
constexpr unsigned widest_pool = 8;

}  // namespace

Reactor::Reactor() : resolver(std::make_unique<Resolver>(*this)) {
  alarm_.assign(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC));
  await_alarm();
  set_clock();
}

Reactor::~Reactor() {
  shut_down();
}

void Reactor::run() {
  const auto busy = asio::make_work_guard(io);
  Waiter waiter;
  request_turn();
  while (!io.stopped()) {
    if (jobs_under_way_ > 0) {
      waiter.wait([&] { return io.poll_one() > 0; }, [&] { io.run_one(); });
    } else {
      io.run_one();
    }
  }
}

void Reactor::shut_down() {
  shut_down_ = is_stopping = true;
  close_listeners();
  while (!sockets.empty()) {
    sockets.front().finish();
  }
  workers_ = {};
}

void Reactor::submit(Worker worker, std::unique_ptr<Job> job) {
  if (shut_down_) {
    return;
  }
  auto& pool = workers_.at(std::to_underlying(worker));
  if (!pool) {
    pool = std::make_unique<WorkerPool>(worker_names.at(std::to_underlying(worker)), width(worker),
                                        [this](std::unique_ptr<Job> done) {
                                          asio::post(io, [this, done = std::move(done)] {
                                            wake();
                                            --jobs_under_way_;
                                            done->finish();
                                          });
                                        });
  }
  ++jobs_under_way_;
  pool->submit(std::move(job));
}

size_t Reactor::width(Worker worker) const {
  static const size_t cores = std::clamp(std::thread::hardware_concurrency(), 1U, widest_pool);
  return worker == Worker::transform || worker == Worker::wire ? cores : 1;
}

void Reactor::set_clock() {
  using std::chrono::floor;
  clock.set(floor<Duration>(std::chrono::system_clock::now()),
            floor<Duration>(std::chrono::steady_clock::now().time_since_epoch()));
}

void Reactor::wake() {
  set_clock();
  request_turn();
}

// Asio runs what is posted after the handlers that are ready already.
void Reactor::request_turn() {
  if (!std::exchange(turn_requested_, true)) {
    asio::post(io, [this] { end_turn(); });
  }
}

void Reactor::end_turn() {
  set_clock();
  clock.run_due_timers();
  const bool more = turn_hook && turn_hook();
  turn_requested_ = false;
  while (!unflushed.empty()) {
    unflushed.front().flush();
  }
  large_sends = 0;
  if (more) {
    request_turn();
  }
  arm_alarm();
}

// Setting it is a system call, so it is left to ring early rather than moved later.
void Reactor::arm_alarm() {
  const auto due = clock.next_due();
  if (!due || (alarm_due_ && *alarm_due_ <= *due)) {
    return;
  }
  alarm_due_ = due;
  using std::chrono::nanoseconds;
  const nanoseconds wait =
      std::max<nanoseconds>(std::min<Duration>(*due, clock.uptime() + 24h) -
                                std::chrono::steady_clock::now().time_since_epoch(),
                            1us);
  const itimerspec setting{.it_value = {wait / 1s, (wait % 1s).count()}};
  ensure(timerfd_settime(alarm_.native_handle(), 0, &setting, nullptr) == 0);
}

void Reactor::await_alarm() {
  alarm_.async_wait(asio::posix::descriptor_base::wait_read, [this](const error_code& cancelled) {
    if (cancelled) {
      return;
    }
    uint64_t rings = 0;
    std::ignore = read(alarm_.native_handle(), &rings, sizeof rings);
    alarm_due_.reset();
    request_turn();
    await_alarm();
  });
}

Result<> Reactor::listen(std::vector<Entrance> entrances) {
  std::list<Listener> made;  // the last first
  Address address;
  try {
    for (Entrance& entrance : entrances) {
      address = entrance.address;
      const asio::ip::tcp::endpoint endpoint(asio::ip::make_address(address.host), address.port);
      made.push_front({TcpAcceptor(io.get_executor(), endpoint.protocol()), std::move(entrance)});
      made.front().acceptor.set_option(TcpAcceptor::reuse_address(true));
      made.front().acceptor.bind(endpoint);
    }
    for (Listener& listener : made) {
      address = listener.entrance.address;
      listener.acceptor.listen();
    }
  } catch (const boost::system::system_error& error) {
    return fail(Errc::io, "cannot listen on {}: {}", address.text(), error.code().message());
  }
  for (Listener& listener : made) {
    listener.pause = std::make_unique<Timer>(clock, [this, &listener] { accept(listener); });
    accept(listener);
  }
  listeners_.splice(listeners_.end(), made);
  return {};
}

void Reactor::accept(Listener& listener) {
  listener.acceptor.async_accept([this, &listener](const error_code& error, TcpSocket socket) {
    if (!listener.acceptor.is_open()) {
      return;
    }
    wake();
    if (error) {
      // Out of descriptors, most likely. Those who wait stay in the backlog meanwhile.
      log_error("cannot accept a connection: {}", error.message());
      listener.pause->start(1s);
      return;
    }
    Socket::start(*this, std::move(socket), listener.entrance);
    accept(listener);
  });
}

void Reactor::close_listeners() {
  for (Listener& listener : listeners_) {
    error_code ignored;
    std::ignore = listener.acceptor.close(ignored);
    listener.pause->stop();
  }
}

void Reactor::on_signal(int signal, const std::function<void()>& handler) {
  await_signal(signals_.emplace_back(io, signal), handler);
}

void Reactor::await_signal(asio::signal_set& set, const std::function<void()>& handler) {
  set.async_wait([this, &set, handler](const error_code& cancelled, int /*signal*/) {
    if (!cancelled) {
      wake();
      handler();
      await_signal(set, handler);
    }
  });
}

}  // namespace waybill::net
