// The inside of the HTTP server: one client's connection, and the call that it is busy with. For
// this folder only. The event loop's thread only.
#pragma once

#include "net/http_parser.hpp"

namespace waybill::net {

struct HttpServer {
  // The Date header's line.
  Bytes date_line();

  Clock& clock;
  const HttpSettings& settings;
  HttpHandler handler;
  std::string date;
  int64_t dated_second = 0;
};

class ServerCall;

// It takes a request only when the last answer has gone. That bounds its memory, and gives a
// client that pipelines one request a turn.
class ServerConnection final : public Protocol {
 public:
  ServerConnection(std::shared_ptr<HttpServer> server, Stream& stream);
  ~ServerConnection() override { let_call_go(); }

  size_t receive(Bytes bytes) override;
  size_t appetite() const override;
  void fill_output(bool is_last) override;
  bool sent() override;
  bool input_ended() override;
  void stop() override;

  // As in HttpCall.
  void read_body(size_t limit, std::function<void()> done, std::function<void()> grown);
  void stream_body(BodySink sink);
  void resume_body();
  void respond(const HttpResponse& response);
  void respond_in_pieces(const HttpResponse& head, uint64_t size, std::function<void()> more);
  void write(Bytes piece);
  void abort();
  void upgrade(const HttpResponse& response, const ProtocolFactory& successor);
  bool has_hung_up() const;

 private:
  enum class State : uint8_t {
    idle,
    head,
    handling,
    body,
    writing,    // the answer's pieces
    answering,  // all of the answer is with the stream
    skipping,
    upgraded,
    closed,
  };

  // What a call has left with the connection.
  struct Errand {
    std::shared_ptr<ServerCall> call;
    BodySink sink;
    std::function<void()> done;
    std::function<void()> grown;
    std::function<void()> more;
  };

  size_t take(Bytes bytes);
  size_t take_gap(Bytes bytes);
  size_t take_head(Bytes bytes);
  size_t take_body(Bytes bytes);
  size_t skip_body(Bytes bytes);
  void begin_body(Errand errand);
  bool admit_body();
  void collect(Bytes piece);
  void pass_on(Bytes piece);

  // Returns whether a body is to follow.
  bool write_head(const HttpResponse& response, uint64_t size);
  void end_answer();
  void ask_for_piece();
  void refuse(const HttpRefusal& refusal);

  void allow(Duration time);
  void allow_time() { allow(server_->settings.request_timeout); }
  void let_call_go();
  void rest();
  void close();
  void expire();

  std::shared_ptr<HttpServer> server_;
  Stream& stream_;
  // A request moves the deadline several times, so the timer is left to ring early.
  Timer timer_;
  std::optional<Duration> deadline_;
  const std::unique_ptr<RequestParser> parser_;
  ServerCall* call_ = nullptr;  // until it is answered
  Errand errand_;
  std::unique_ptr<Protocol> successor_;
  size_t body_limit_ = 0;
  uint64_t unwritten_ = 0;
  State state_ = State::idle;
  bool wants_head_only_ = false;
  bool is_last_ = false;
  bool is_held_ = false;  // by the sink
  bool awaits_piece_ = false;
  bool has_input_ended_ = false;
};

class ServerCall final : public HttpCall, public std::enable_shared_from_this<ServerCall> {
 public:
  ServerCall(ServerConnection& connection, HttpRequest&& request)
      : connection_(&connection), request_(std::move(request)) {}

  // A handler that forgets a call must not leave its client waiting for ever.
  ~ServerCall() override {
    if (connection_ != nullptr) {
      connection_->respond(response_to({500, "internal_error", "the request got no answer"}));
    }
  }

  HttpRequest& request() override { return request_; }
  void read_body(size_t limit, std::function<void()> done, std::function<void()> grown) override {
    tell(&ServerConnection::read_body, limit, std::move(done), std::move(grown));
  }
  void stream_body(BodySink sink) override {
    tell(&ServerConnection::stream_body, std::move(sink));
  }
  void resume_body() override { tell(&ServerConnection::resume_body); }
  void respond(HttpResponse response) override { tell(&ServerConnection::respond, response); }
  void respond_in_pieces(HttpResponse head, uint64_t size, std::function<void()> more) override {
    tell(&ServerConnection::respond_in_pieces, head, size, std::move(more));
  }
  void write(Bytes piece) override { tell(&ServerConnection::write, piece); }
  void abort() override { tell(&ServerConnection::abort); }
  void upgrade(const HttpResponse& response, const ProtocolFactory& successor) override {
    tell(&ServerConnection::upgrade, response, successor);
  }
  bool is_abandoned() const override { return connection_ == nullptr; }
  bool has_hung_up() const override { return is_abandoned() || connection_->has_hung_up(); }

  void abandon() { connection_ = nullptr; }

 private:
  template <typename Action, typename... Arguments>
  void tell(Action action, Arguments&&... arguments) {
    if (connection_ != nullptr) {
      (connection_->*action)(std::forward<Arguments>(arguments)...);
    }
  }

  ServerConnection* connection_;
  HttpRequest request_;
};

}  // namespace waybill::net
