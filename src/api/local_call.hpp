// Calls of the API that come over no connection. The engine's thread only.
#pragma once

#include "api/server.hpp"
#include "operations/gateway.hpp"

namespace waybill::api {

// Its body is there from the start. It serves no route that streams.
class LocalCall final : public net::HttpCall {
 public:
  explicit LocalCall(std::function<void(net::HttpResponse)> reply) : reply_(std::move(reply)) {}

  net::HttpRequest& request() override { return request_; }
  void respond(net::HttpResponse response) override {
    if (reply_) {
      std::exchange(reply_, nullptr)(std::move(response));
    }
  }
  bool is_abandoned() const override { return !reply_; }
  bool has_hung_up() const override { return !reply_; }

 private:
  void read_body(size_t /*limit*/, std::function<void()> done,
                 std::function<void()> /*grown*/) override {
    done();
  }
  void stream_body(net::BodySink /*sink*/) override { abort(); }
  void resume_body() override { abort(); }
  void respond_in_pieces(net::HttpResponse /*head*/, uint64_t /*size*/,
                         std::function<void()> /*more*/) override {
    abort();
  }
  void write(Bytes /*piece*/) override { abort(); }
  void upgrade(const net::HttpResponse& /*response*/,
               const net::ProtocolFactory& /*successor*/) override {
    abort();
  }
  void abort() override { respond({.status = 501}); }

  net::HttpRequest request_;
  std::function<void(net::HttpResponse)> reply_;
};

// The broker's own, when it looks at its status. Its name is empty, as no user's is.
engine::Login watchers_login();

operations::Gateway gateway_to(Server& server);

}  // namespace waybill::api
