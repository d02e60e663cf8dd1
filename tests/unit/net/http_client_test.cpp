// The client on a real loop, against servers on that same loop.
#include "net/http_client.hpp"

#include <netinet/in.h>
#include <unistd.h>

#include <deque>

#include <gtest/gtest.h>

namespace waybill::net {
namespace {

const std::string ok = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

// A port that refuses connections until the loop listens on it, and is nobody else's meanwhile.
class Port {
 public:
  Port() {
    const int yes = 1;
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* raw = reinterpret_cast<sockaddr*>(&address);
    ensure(::setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
           ::bind(socket_, raw, size) == 0 && ::getsockname(socket_, raw, &size) == 0);
    number = ntohs(address.sin_port);
  }
  Port(const Port&) = delete;
  ~Port() { ::close(socket_); }

  uint16_t number = 0;

 private:
  int socket_ = ::socket(AF_INET, SOCK_STREAM, 0);
};

// What a server does when it has a request's head.
struct Move {
  std::string bytes;
  bool closes = false;
};

struct Script {
  std::deque<Move> moves;
  std::string heard;
  int connections = 0;
  int open = 0;
};

class Actor final : public Protocol {
 public:
  Actor(Stream& stream, Script& script) : stream_(stream), script_(script) {
    ++script_.connections;
    ++script_.open;
  }
  ~Actor() override { --script_.open; }

  size_t receive(Bytes bytes) override {
    script_.heard += bytes;
    if (bytes.contains("\r\n\r\n") && !script_.moves.empty()) {
      stream_.output().append(script_.moves.front().bytes);
      if (script_.moves.front().closes) {
        stream_.close();
      }
      script_.moves.pop_front();
    }
    return bytes.size();
  }
  void stop() override { stream_.close(); }

 private:
  Stream& stream_;
  Script& script_;
};

class Client : public testing::Test {
 public:
  void listen(ProtocolFactory factory) {
    ASSERT_TRUE(loop.listen({{{"127.0.0.1", port.number}, std::move(factory)}}));
  }
  void play(std::deque<Move> moves) {
    script.moves = std::move(moves);
    listen([this](Stream& stream) { return std::make_unique<Actor>(stream, script); });
  }
  void serve(HttpHandler handler) { listen(serve_http(loop.clock(), http, std::move(handler))); }

  std::shared_ptr<HttpExchange> send(HttpClient::Request request = {}) {
    if (!client) {
      client = HttpClient::make(loop, {.host = host, .port = port.number}, settings);
    }
    return client->send(std::move(request),
                        [this](HttpOutcome outcome) { outcomes.push_back(std::move(outcome)); });
  }

  // A loop runs once, so each step starts when the one before it has returned true.
  void run(std::deque<std::function<bool()>> steps) {
    Timer patience(loop.clock(), [&] { loop.stop(); });
    patience.start(30s);
    loop.on_turn_end([&] {
      const bool moves_on = !steps.empty() && steps.front()();
      if (moves_on) {
        steps.pop_front();
      } else if (steps.empty()) {
        loop.stop();
      }
      return moves_on;
    });
    loop.run();
    ASSERT_TRUE(steps.empty());
  }

  // One after another. Returns "200 ok" for each answer.
  std::vector<std::string> call(const std::vector<HttpClient::Request>& requests) {
    size_t sent = 0;
    run({[&] {
      if (sent == outcomes.size() && sent < requests.size()) {
        send(requests[sent++]);
      }
      return outcomes.size() == requests.size();
    }});
    std::vector<std::string> found;
    found.reserve(outcomes.size());
    for (const HttpOutcome& outcome : outcomes) {
      constexpr std::array names{"unreachable", "not http", "broken", "timed out"};
      found.push_back(outcome ? fmt::format("{} {}", outcome->status, outcome->body)
                              : names.at(std::to_underlying(outcome.error().is)));
    }
    return found;
  }
  std::vector<std::string> get(size_t count) {
    return call(std::vector<HttpClient::Request>(count));
  }

  Port port;
  Script script;
  HttpSettings http;
  Loop loop;
  std::string host = "127.0.0.1";
  HttpClient::Settings settings{.max_head_size = kib};
  std::unique_ptr<HttpClient> client;
  std::vector<HttpOutcome> outcomes;
};

using Texts = std::vector<std::string>;

TEST_F(Client, ReadsEveryKindOfAnswerOnOneConnection) {
  play(
      {{ok},
       {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early\r\nLink: x\r\n\r\n" + ok},
       {"HTTP/1.1 201 \r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\nT: t\r\n\r\n"},
       {"HTTP/1.1 204\r\n\r\n"},
       {"HTTP/1.1 302 Found\r\nLocation: /other\r\nContent-Length: 0\r\n\r\n"},
       {"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n"},
       {"HTTP/1.0 500 Oops\r\n\r\nuntil the end", true}});
  EXPECT_EQ(call({{}, {}, {}, {}, {}, {.method = "HEAD"}, {}}),
            (Texts{"200 ok", "200 ok", "201 ab", "204 ", "302 ", "200 ", "500 until the end"}));
  EXPECT_EQ(script.connections, 1);
}

TEST_F(Client, TellsFailuresApart) {
  play({{"SSH-2.0\r\n"},
        {"HTTP/1.1 200 OK\r\nX: " + std::string(kib, 'x')},
        {"", true},
        {"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nok", true},
        {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n", true}});
  EXPECT_EQ(get(5), (Texts{"not http", "not http", "broken", "broken", "broken"}));
}

TEST_F(Client, TimesOutOnSilence) {
  play({{ok}});
  EXPECT_EQ(call({{}, {.timeout = 20ms}}), (Texts{"200 ok", "timed out"}));
}

TEST_F(Client, FindsAClosedPortUnreachable) {
  EXPECT_EQ(get(1), Texts{"unreachable"});
  EXPECT_EQ(outcomes[0].error().text,
            fmt::format("cannot connect to 127.0.0.1:{}: Connection refused", port.number));
}

TEST_F(Client, LooksANameUp) {
  host = "localhost";
  play({{ok, true}, {ok}});
  EXPECT_EQ(get(2), (Texts{"200 ok", "200 ok"}));
}

TEST_F(Client, RepeatsOnceWhatAnOldConnectionLost) {
  play({{ok}, {"", true}, {ok}, {"HTTP/1.1 408 Idle\r\n\r\n", true}, {ok}, {"", true}, {"", true}});
  EXPECT_EQ(get(4), (Texts{"200 ok", "200 ok", "200 ok", "broken"}));
  EXPECT_EQ(script.connections, 4);
}

TEST_F(Client, DoesNotReuseAConnectionThatIsOutOfStep) {
  play({{ok + ok},
        {"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"},
        {ok},
        {ok}});
  EXPECT_EQ(call({{}, {}, {.max_body_size = 1}, {.max_body_size = 2}}),
            (Texts{"200 ok", "200 ", "200 o", "200 ok"}));
  EXPECT_TRUE(outcomes[2]->is_cut && !outcomes[3]->is_cut);
  EXPECT_EQ(script.connections, 4);
}

TEST_F(Client, ClosesAnIdleConnection) {
  settings.idle_timeout = 10ms;
  play({{ok}});
  send();
  run({[&] { return !outcomes.empty(); }, [&] { return script.open == 0; }});
  EXPECT_EQ(outcomes.at(0).value().status, 200);
}

TEST_F(Client, LetsNothingAddALine) {
  const HttpHeaders headers{
      {"A", "1\r\nB: 2"}, {"C\r\nD", "3"}, {"content-length", "9"}, {"User-Agent", "me"}};
  play({{ok}});
  call({{.method = "POST", .target = "/a b\r\n", .headers = &headers, .body = "x"}});
  EXPECT_EQ(script.heard,
            fmt::format("POST /a%20b%0D%0A HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nA: 1  B: 2\r\n"
                        "User-Agent: me\r\nContent-Length: 1\r\n\r\nx",
                        port.number));
}

TEST_F(Client, GoesThroughAProxy) {
  settings.proxy = {"127.0.0.1", port.number, "u", "p"};
  host = "localhost";
  play({{"HTTP/1.1 407 No\r\n\r\n"}, {"HTTP/1.0 200 Connection established\r\n\r\n"}, {ok}});
  EXPECT_EQ(get(2), (Texts{"unreachable", "200 ok"}));
  EXPECT_TRUE(outcomes[0].error().text.contains("the proxy answered 407"));
  EXPECT_TRUE(script.heard.starts_with(
      fmt::format("CONNECT localhost:{0} HTTP/1.1\r\nHost: localhost:{0}\r\nProxy-Authorization: "
                  "Basic dTpw\r\n\r\n",
                  port.number)));
}

TEST_F(Client, GivesUpOnASilentProxy) {
  settings.proxy = {"127.0.0.1", port.number};
  settings.connect_timeout = 20ms;
  play({});
  EXPECT_EQ(get(1), Texts{"unreachable"});
}

TEST_F(Client, TakesAnEarlyRefusalButSendsTheRestAfterAnEarlyYes) {
  const std::string body(16 * mib, 'x');
  play({{"HTTP/1.1 413 No\r\nContent-Length: 0\r\n\r\n", true}, {ok}});
  const HttpClient::Request put{.method = "PUT", .body = body};
  send(put);
  run({[&] { return outcomes.size() == 1 && send(put); },
       [&] { return outcomes.size() == 2 && script.heard.ends_with(body); }});
  EXPECT_EQ(outcomes.at(0).value().status, 413);
  EXPECT_EQ(outcomes.at(1).value().status, 200);
}

TEST_F(Client, MayBeDestroyedByItsOwnCall) {
  play({{ok}});
  send()->cancel();
  client->send({}, [&](const HttpOutcome& /*outcome*/) {
    send();
    client.reset();
  });
  run({[&] { return !client && script.open == 0; }});
  EXPECT_TRUE(outcomes.empty());
}

constexpr uint64_t large = 64 * mib;
// What the two ends and the system's buffers may hold between them.
constexpr uint64_t most_ahead = large / 2;
const std::string piece(256 * kib, 'x');

TEST_F(Client, UploadsNoFasterThanTheServerTakes) {
  uint64_t written = 0;
  uint64_t taken = 0;
  std::shared_ptr<HttpCall> served;
  Timer slowly(loop.clock(), [&] { served->resume_body(); });
  serve([&](const auto& call) {
    served = call;
    call->stream_body([&](Bytes bytes, bool is_last) {
      taken += bytes.size();
      EXPECT_LT(written - taken, most_ahead);
      slowly.start(0ms);
      if (is_last) {
        served->respond({201});
      }
      return taken > large / 2;
    });
  });
  std::shared_ptr<HttpExchange> exchange;
  const auto more = [&] {
    written += piece.size();
    exchange->write(piece);
  };
  exchange = send({.method = "PUT", .more = more, .streamed_size = large});
  run({[&] { return !outcomes.empty(); }});
  EXPECT_EQ(outcomes[0]->status, 201);
  EXPECT_EQ(taken, large);
}

TEST_F(Client, DownloadsNoFasterThanItsSinkTakes) {
  uint64_t written = 0;
  uint64_t taken = 0;
  serve([&](const auto& call) {
    call->respond_in_pieces({200}, large, [&, call] {
      written += piece.size();
      call->write(piece);
    });
  });
  std::shared_ptr<HttpExchange> exchange;
  Timer slowly(loop.clock(), [&] { exchange->resume(); });
  const BodySink sink = [&](Bytes bytes, bool is_last) {
    taken += bytes.size();
    EXPECT_LT(written - taken, most_ahead);
    EXPECT_EQ(is_last, taken == large);
    slowly.start(0ms);
    return taken > large / 2;
  };
  exchange = send({.choose_sink = [&](const HttpAnswer& /*head*/) { return BodySink(sink); }});
  run({[&] { return !outcomes.empty(); }});
  EXPECT_EQ(outcomes[0]->body, "");
  EXPECT_EQ(taken, large);
}

TEST_F(Client, IsSeenToHangUpWhetherOrNotItsBodyWasRead) {
  std::vector<std::shared_ptr<HttpCall>> calls;
  serve([&](const auto& call) {
    EXPECT_FALSE(call->has_hung_up());
    calls.push_back(call);
  });
  send();
  send({.method = "POST", .body = "unread"});
  Timer again(loop.clock(), [] {});
  run({[&] { return calls.size() == 2 && std::exchange(client, nullptr); },
       [&] {
         again.start(0ms);
         return calls[0]->has_hung_up() && calls[1]->has_hung_up();
       }});
  EXPECT_FALSE(calls[0]->is_abandoned() || calls[1]->is_abandoned());
}

}  // namespace
}  // namespace waybill::net
