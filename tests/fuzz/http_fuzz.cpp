// An input is two bytes of staging, and then what a client sends. It is tried as a PROXY header
// too. Whatever was sent, the connection must end in time and keep no call.
#include "net/http.hpp"

#include "fakes/fake_stream.hpp"
#include "net/proxy_header.hpp"

namespace waybill::net {
namespace {

constexpr size_t body_limit = 200;

void serve(const std::shared_ptr<HttpCall>& call, bool reads_body) {
  if (!reads_body) {
    call->respond({401});
    return;
  }
  call->read_body(body_limit, [call] {
    const HttpRequest& request = call->request();
    ensure(request.body.size() <= body_limit);
    call->respond({200, request.body, request.path.empty() ? "" : request.path.back()});
  });
}

void converse(Bytes bytes, uint8_t options, size_t piece_size) {
  const bool reads_body = (options & 1) == 0;
  const bool is_late = (options & 2) != 0;
  Clock clock;
  const HttpSettings settings{.max_head_size = 256};
  std::shared_ptr<HttpCall> waiting;
  std::weak_ptr<HttpCall> last;
  FakeStream stream(serve_http(clock, settings, [&](const std::shared_ptr<HttpCall>& call) {
    ensure(last.expired());
    last = waiting = call;
    if (!is_late) {
      serve(std::exchange(waiting, nullptr), reads_body);
    }
  }));
  for (size_t at = 0; at < bytes.size(); at += piece_size) {
    stream.arrive(bytes.substr(at, piece_size));
    while (waiting) {
      serve(std::exchange(waiting, nullptr), reads_body);
      stream.settle();
    }
  }
  clock.advance(settings.idle_timeout);
  clock.run_due_timers();
  const std::string output = stream.take_output();
  ensure(output.empty() || output.starts_with("HTTP/1.1 "));
  ensure(!stream.is_open() && last.expired());
}

}  // namespace
}  // namespace waybill::net

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace waybill;
  ByteReader input(Bytes(reinterpret_cast<const char*>(data), size));
  const auto options = input.read<uint8_t>();
  const size_t piece_size = size_t{1} + input.read<uint8_t>();
  net::converse(input.rest(), options, piece_size);
  if (const auto header = net::parse_proxy_header(input.rest())) {
    ensure(header->size <= input.rest().size());
  }
  return 0;
}
