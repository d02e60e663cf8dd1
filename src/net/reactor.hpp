// The inside of the Loop. It brings in Asio, which is slow to compile, so only this folder includes
// it. The event loop's thread only, but for posting to `io`.
#pragma once

#include <list>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>

#include "base/containers.hpp"
#include "net/buffer_pool.hpp"
#include "net/loop.hpp"
#include "net/worker_pool.hpp"

namespace waybill::net {

class Resolver;
class Socket;
struct Unflushed;

// Naming the executor spares each operation a type-erased copy of it.
using Executor = boost::asio::io_context::executor_type;
using TcpSocket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, Executor>;
using TcpAcceptor = boost::asio::basic_socket_acceptor<boost::asio::ip::tcp, Executor>;

class Reactor : public Workers {
 public:
  Reactor();
  ~Reactor() override;

  void submit(Worker worker, std::unique_ptr<Job> job) override;
  size_t width(Worker worker) const override;

  void run();

  // Every handler starts with this: it sets the clock, and sees that the turn gets its end.
  void wake();
  void request_turn();

  Result<> listen(std::vector<Entrance> entrances);
  void on_signal(int signal, const std::function<void()>& handler);
  void close_listeners();
  void shut_down();

  boost::asio::io_context io{1};
  Clock clock;
  std::function<bool()> turn_hook;
  Buffer input;  // shared by all connections
  BufferPool buffers;
  List<Socket> sockets;
  size_t socket_count = 0;
  List<Socket, Unflushed> unflushed;
  std::unique_ptr<Resolver> resolver;
  size_t large_sends = 0;    // in this turn
  size_t lent_sockets = 0;   // to the wire workers
  bool is_stopping = false;  // so it makes no connection

 private:
  struct Listener {
    TcpAcceptor acceptor;
    Entrance entrance;
    std::unique_ptr<Timer> pause;
  };

  void set_clock();
  void end_turn();
  void arm_alarm();
  void await_alarm();
  void accept(Listener& listener);
  void await_signal(boost::asio::signal_set& set, const std::function<void()>& handler);

  // Not Asio's timer, which sets an absolute time that libfaketime shifts so that it never comes.
  boost::asio::posix::stream_descriptor alarm_{io};
  std::optional<Duration> alarm_due_;
  std::list<Listener> listeners_;
  std::list<boost::asio::signal_set> signals_;
  std::array<std::unique_ptr<WorkerPool>, worker_count> workers_;
  size_t jobs_under_way_ = 0;
  bool turn_requested_ = false;
  bool shut_down_ = false;
};

}  // namespace waybill::net
