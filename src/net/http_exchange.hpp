// The inside of the HTTP client: a call, a connection that carries one call at a time, and the pool
// that holds both. For this folder only. The event loop's thread only.
#pragma once

#include "base/containers.hpp"
#include "net/http_client.hpp"
#include "net/http_parser.hpp"

namespace waybill::net {

class Exchange;
class Pool;

class ClientConnection final : public Protocol, public Link<ClientConnection> {
 public:
  ClientConnection(Stream& carrier, size_t max_head_size)
      : stream(carrier), parser(AnswerParser::make(max_head_size)) {}
  ~ClientConnection() override;

  size_t receive(Bytes bytes) override;
  bool sent() override;
  bool input_ended() override;
  void stop() override;

  // Each takes it out of the pool.
  void close();
  void abort();

  Stream& stream;
  const std::unique_ptr<AnswerParser> parser;
  Exchange* exchange = nullptr;
  std::optional<Duration> idle_since;  // nothing until it has carried a call
  bool is_reusable = true;
};

class Pool final : public HttpClient {
 public:
  Pool(Loop& loop, const Url& origin, Settings settings);
  ~Pool() override;

  std::shared_ptr<HttpExchange> send(Request request, Done done) override;

  Clock& clock() { return clock_; }
  const std::string& name() const { return name_; }
  // For a new connection, of which the exchange hears later.
  Result<std::unique_ptr<Attempt>> dial(Exchange& exchange);
  void keep(ClientConnection& connection);

 private:
  Buffer encode(const Request& request) const;
  ClientConnection* take_idle(bool can_repeat);
  void close_idle();

  Loop& loop_;
  Clock& clock_;
  const Settings settings_;
  const bool is_secure_;
  const std::string authority_;
  const std::string name_;
  Destination destination_;
  List<Exchange> exchanges_;
  List<ClientConnection> idle_;  // the longest idle first
  Timer idle_timer_;
};

// It keeps itself until it is over.
class Exchange final : public HttpExchange,
                       public Link<Exchange>,
                       public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(Pool& pool, HttpClient::Request request, Buffer wire, HttpClient::Done done);

  void write(Bytes piece) override;
  void resume() override;
  void cancel() override;

  // Null: on a new connection.
  void start(ClientConnection* connection);
  void attach(ClientConnection& connection);
  void fail(HttpFailure::Is is, std::string text);

  // From its connection.
  size_t receive(Bytes bytes);
  void sent();
  void input_ended();
  void lose_connection();

 private:
  enum class State : uint8_t { connecting, asking, head, body, answered, over };

  void dial();
  void send_wire();
  bool has_sent_all() const;
  bool can_repeat() const;
  void note_progress();
  size_t take_head(Bytes bytes);
  size_t take_body(Bytes bytes);
  void take_piece(Bytes piece, bool is_last);
  void conclude();
  ClientConnection* detach();
  void expire();
  void finish(HttpOutcome outcome);

  Pool& pool_;
  HttpClient::Request request_;  // without what it only referred to
  HttpClient::Done done_;
  Buffer wire_;  // the head, and a body that is not streamed; kept for a repeat
  size_t wire_sent_ = 0;
  uint64_t streamed_ = 0;
  std::shared_ptr<Exchange> self_;
  std::unique_ptr<Attempt> attempt_;
  ClientConnection* connection_ = nullptr;
  Timer timer_;
  HttpAnswer answer_;
  BodySink sink_;
  std::optional<HttpFailure> failure_;  // to be reported by the timer
  State state_ = State::connecting;
  const bool wants_head_only_;
  const bool is_streamed_;
  bool awaits_piece_ = false;
  bool is_held_ = false;  // by the sink
};

}  // namespace waybill::net
