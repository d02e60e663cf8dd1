#include "net/http.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include <fmt/core.h>

#include "net/http_parser.hpp"

namespace waybill::net {
namespace {

// Reading and dropping this much is cheaper for both sides than a new connection.
constexpr uint64_t most_skipped = 64 * kib;

struct Server {
  Clock& clock;
  const HttpSettings& settings;
  HttpHandler handler;
};

void write_header(Buffer& out, Bytes name, Bytes value) {
  const auto write_in_one_line = [&](Bytes text) {
    const auto is_control = [](unsigned char code) { return code < ' ' || code == 0x7f; };
    out.commit(std::ranges::replace_copy_if(text, out.reserve(text.size()), is_control, ' ').out);
  };
  write_in_one_line(name);
  out.append(": ");
  write_in_one_line(value);
  out.append("\r\n");
}

void write_date(Buffer& out, Time now) {
  const std::time_t seconds = now.time_since_epoch() / 1s;
  std::tm parts{};
  std::array<char, 64> text{};
  const size_t size =
      std::strftime(text.data(), text.size(), "%a, %d %b %Y %T GMT", gmtime_r(&seconds, &parts));
  write_header(out, "Date", {text.data(), size});
}

class Connection;

class Call final : public HttpCall, public std::enable_shared_from_this<Call> {
 public:
  Call(Connection& connection, HttpRequest request)
      : connection_(&connection), request_(std::move(request)) {}
  ~Call() override;

  HttpRequest& request() override { return request_; }
  void read_body(size_t limit, std::function<void()> done, std::function<void()> grown) override;
  void respond(HttpResponse response) override;
  void upgrade(const HttpResponse& response, const ProtocolFactory& successor) override;
  bool is_abandoned() const override { return connection_ == nullptr; }

  void abandon() { connection_ = nullptr; }

 private:
  Connection* connection_;
  HttpRequest request_;
};

// It takes a request only when the last answer has gone. That bounds its memory, and gives a
// client that pipelines one request a turn.
class Connection final : public Protocol {
 public:
  Connection(std::shared_ptr<const Server> server, Stream& stream)
      : server_(std::move(server)), stream_(stream), timer_(server_->clock, [this] { expire(); }) {
    allow_time();
  }
  ~Connection() override { let_call_go(); }

  size_t receive(Bytes bytes) override;
  size_t appetite() const override;
  void fill_output(bool is_last) override;
  bool sent() override;
  void stop() override;

  void read_body(size_t limit, std::function<void()> done, std::function<void()> grown);
  void respond(const HttpResponse& response);
  void upgrade(const HttpResponse& response, const ProtocolFactory& successor);

 private:
  enum class State : uint8_t { idle, head, handling, body, answering, skipping, upgraded, closed };

  void allow_time() { timer_.start(server_->settings.request_timeout); }
  size_t take(Bytes bytes);
  size_t take_gap(Bytes bytes);
  size_t take_head(Bytes bytes);
  size_t take_body(Bytes bytes);
  size_t skip_body(Bytes bytes);
  bool admit_body();
  void write_answer(const HttpResponse& response);
  void refuse(const HttpRefusal& refusal);
  void let_call_go();
  void rest();
  void close();
  void expire();

  std::shared_ptr<const Server> server_;
  Stream& stream_;
  Timer timer_;
  std::unique_ptr<HttpParser> parser_;
  Call* call_ = nullptr;           // until it is answered
  std::shared_ptr<Call> reading_;  // the same, while its body is read
  std::function<void()> body_done_;
  std::function<void()> body_grown_;
  std::unique_ptr<Protocol> successor_;
  size_t body_limit_ = 0;
  State state_ = State::idle;
  bool wants_head_only_ = false;
  bool is_last_ = false;
};

// A handler that forgets a call must not leave its client waiting for ever.
Call::~Call() {
  if (connection_ != nullptr) {
    connection_->respond(response_to({500, "internal_error", "the request got no answer"}));
  }
}

void Call::read_body(size_t limit, std::function<void()> done, std::function<void()> grown) {
  if (connection_ != nullptr) {
    connection_->read_body(limit, std::move(done), std::move(grown));
  }
}

void Call::respond(HttpResponse response) {
  if (connection_ != nullptr) {
    connection_->respond(response);
  }
}

void Call::upgrade(const HttpResponse& response, const ProtocolFactory& successor) {
  if (connection_ != nullptr) {
    connection_->upgrade(response, successor);
  }
}

size_t Connection::appetite() const {
  if (successor_) {
    return successor_->appetite();
  }
  return state_ == State::body ? max_read : 16 * kib;
}

size_t Connection::receive(Bytes bytes) {
  size_t used = 0;
  State before{};
  do {
    before = state_;
    used += take(bytes.substr(used));
  } while (state_ != before);
  return used;
}

size_t Connection::take(Bytes bytes) {
  switch (state_) {
    case State::idle:
      return take_gap(bytes);
    case State::head:
      return take_head(bytes);
    case State::body:
      return take_body(bytes);
    case State::skipping:
      return skip_body(bytes);
    case State::handling:
    case State::answering:
      stream_.pause();
      return 0;
    case State::upgraded:
      return successor_->receive(bytes);
    case State::closed:
      break;
  }
  return bytes.size();
}

// Some clients end a body with a line break that they do not count.
size_t Connection::take_gap(Bytes bytes) {
  const size_t start = bytes.find_first_not_of("\r\n");
  if (start == Bytes::npos) {
    return bytes.size();
  }
  parser_ = HttpParser::make(server_->settings.max_head_size);
  wants_head_only_ = false;
  state_ = State::head;
  allow_time();
  return start;
}

size_t Connection::take_head(Bytes bytes) {
  const auto used = parser_->read_head(bytes);
  wants_head_only_ = parser_->request.method == "HEAD";
  if (!used) {
    refuse(used.error());
  } else if (parser_->has_head()) {
    const auto call = std::make_shared<Call>(*this, std::move(parser_->request));
    call->request().peer = stream_.peer();
    call->request().secure = stream_.tls() != nullptr;
    call_ = call.get();
    state_ = State::handling;
    timer_.stop();
    server_->handler(call);
  }
  return used.value_or(0);
}

void Connection::read_body(size_t limit, std::function<void()> done, std::function<void()> grown) {
  body_limit_ = limit;
  if (!admit_body()) {
    return;
  }
  if (parser_->has_body()) {
    done();
    return;
  }
  if (std::exchange(parser_->expects_continue, false)) {
    stream_.output().append("HTTP/1.1 100 Continue\r\n\r\n");
  }
  reading_ = call_->shared_from_this();
  body_done_ = std::move(done);
  body_grown_ = std::move(grown);
  state_ = State::body;
  allow_time();
  stream_.resume();
}

bool Connection::admit_body() {
  const size_t size = call_->request().body.size();
  const bool fits = size <= body_limit_ && parser_->body_left().value_or(0) <= body_limit_ - size;
  if (!fits) {
    refuse({413, "payload_too_large", fmt::format("the body is over {} bytes", body_limit_)});
  }
  return fits;
}

size_t Connection::take_body(Bytes bytes) {
  const auto used = parser_->read_body(bytes, call_->request().body);
  if (!used) {
    refuse(used.error());
    return 0;
  }
  if (*used > 0) {
    allow_time();
  }
  if (const auto grown = body_grown_) {
    grown();
  }
  if (state_ == State::body && admit_body() && parser_->has_body()) {
    const auto call = std::move(reading_);
    body_grown_ = nullptr;
    state_ = State::handling;
    timer_.stop();
    std::exchange(body_done_, nullptr)();
  }
  return *used;
}

size_t Connection::skip_body(Bytes bytes) {
  std::string dropped;
  const size_t used = parser_->read_body(bytes, dropped).value_or(0);
  if (parser_->has_body()) {
    rest();
  }
  return used;
}

void Connection::respond(const HttpResponse& response) {
  // A client that was not told to continue may send its body, or may not.
  is_last_ = is_last_ || !parser_->keeps_alive ||
             (!parser_->has_body() && (parser_->expects_continue ||
                                       parser_->body_left().value_or(UINT64_MAX) > most_skipped));
  write_answer(response);
  state_ = State::answering;
  allow_time();
  let_call_go();
}

void Connection::upgrade(const HttpResponse& response, const ProtocolFactory& successor) {
  if (parser_->is_version_10 || !parser_->has_body()) {
    refuse({400, "bad_request", "an upgrade needs HTTP/1.1, and a request without a body"});
    return;
  }
  write_answer(response);
  state_ = State::upgraded;
  parser_.reset();
  let_call_go();
  successor_ = successor(stream_);
  stream_.resume();
}

void Connection::write_answer(const HttpResponse& response) {
  const bool has_content =
      response.status >= 200 && response.status != 204 && response.status != 304;
  Buffer& out = stream_.output();
  out.append(fmt::format("HTTP/1.1 {} {}\r\n", response.status, http_status_text(response.status)));
  write_date(out, server_->clock.now());
  if (has_content) {
    write_header(out, "Content-Length", std::to_string(response.body.size()));
  }
  if (has_content && !response.body.empty()) {
    write_header(out, "Content-Type", response.content_type);
  }
  write_header(out, "X-Content-Type-Options", "nosniff");
  if (is_last_ || parser_->is_version_10) {
    write_header(out, "Connection", is_last_ ? "close" : "keep-alive");
  }
  for (const auto& [name, value] : response.headers) {
    write_header(out, name, value);
  }
  out.append("\r\n");
  if (has_content && !wants_head_only_) {
    out.append(response.body);
  }
}

void Connection::refuse(const HttpRefusal& refusal) {
  is_last_ = true;
  respond(response_to(refusal));
}

void Connection::let_call_go() {
  if (call_ != nullptr) {
    std::exchange(call_, nullptr)->abandon();
  }
  body_done_ = nullptr;
  body_grown_ = nullptr;
  reading_.reset();
}

void Connection::fill_output(bool is_last) {
  if (successor_) {
    successor_->fill_output(is_last);
  }
}

// A stream that is closed gives its output little time, so closing waits until here too.
bool Connection::sent() {
  if (state_ != State::answering) {
    return successor_ && successor_->sent();
  }
  allow_time();
  if (stream_.unsent() > 0) {
    return false;
  }
  if (is_last_) {
    close();
    return false;
  }
  if (parser_->has_body()) {
    rest();
  } else {
    state_ = State::skipping;
  }
  stream_.resume();
  return false;
}

void Connection::rest() {
  parser_.reset();
  state_ = State::idle;
  timer_.start(server_->settings.idle_timeout);
}

void Connection::close() {
  state_ = State::closed;
  timer_.stop();
  stream_.close();
}

void Connection::stop() {
  is_last_ = true;
  if (successor_) {
    successor_->stop();
  } else if (state_ == State::idle || state_ == State::head || state_ == State::skipping) {
    close();
  }
}

void Connection::expire() {
  if (state_ == State::head || state_ == State::body) {
    refuse({408, "request_timeout",
            fmt::format("the request's {} did not arrive within {} ms",
                        state_ == State::head ? "headers" : "body",
                        server_->settings.request_timeout.count())});
  } else if (state_ == State::answering) {
    state_ = State::closed;
    stream_.abort();
  } else {
    close();
  }
}

}  // namespace

ProtocolFactory serve_http(Clock& clock, const HttpSettings& settings, HttpHandler handler) {
  auto server = std::make_shared<const Server>(Server{clock, settings, std::move(handler)});
  return [server = std::move(server)](Stream& stream) {
    return std::make_unique<Connection>(server, stream);
  };
}

}  // namespace waybill::net
