#include "protocols/amqp1/server.hpp"

#include "protocols/amqp1/connection.hpp"

namespace waybill::amqp1 {
namespace {

// Until the protocol header has come, the other protocol's patience and goodbye apply.
class SharedPort final : public net::Protocol {
 public:
  SharedPort(Server& server, net::Stream& stream, std::unique_ptr<net::Protocol> other)
      : server_(&server), stream_(stream), chosen_(std::move(other)) {}

  size_t receive(Bytes bytes) override {
    if (server_ != nullptr) [[unlikely]] {
      const Bytes start = bytes.substr(0, amqp_header.size());
      if (start == amqp_header || start == sasl_header) {
        chosen_ = std::make_unique<Connection>(*server_, stream_);
      } else if (amqp_header.starts_with(start) || sasl_header.starts_with(start)) {
        return 0;
      }
      server_ = nullptr;
    }
    return chosen_->receive(bytes);
  }

  size_t appetite() const override { return chosen_->appetite(); }
  void fill_output(bool is_last) override { chosen_->fill_output(is_last); }
  bool sent() override { return chosen_->sent(); }
  bool input_ended() override { return chosen_->input_ended(); }
  void stop() override { chosen_->stop(); }

 private:
  Server* server_;  // until the choice is made
  net::Stream& stream_;
  std::unique_ptr<net::Protocol> chosen_;
};

}  // namespace

std::unique_ptr<net::Protocol> Server::accept(net::Stream& stream,
                                              std::unique_ptr<net::Protocol> other) {
  return std::make_unique<SharedPort>(*this, stream, std::move(other));
}

}  // namespace waybill::amqp1
