#include "fuzz/amqp_harness.hpp"

#include "fakes/fake_machine.hpp"
#include "fakes/fake_stream.hpp"
#include "protocols/amqp/decoder.hpp"
#include "protocols/amqp/encoder.hpp"
#include "protocols/amqp/server.hpp"

namespace waybill::fuzz {
namespace {

using amqp::Method;
using net::FakeStream;

std::string play(fakes::FakeMachine& machine, Bytes bytes, const Staging& staging) {
  machine.engine().logins().add_temporary("guest", "guest");
  amqp::Server server{machine.engine(), {}};
  FakeStream stream([&](net::Stream& accepted) { return server.accept(accepted); });
  if (staging.logs_in) {
    stream.arrive(login());
    settle(machine, stream);
  }
  const size_t longest_piece = size_t{1} << staging.splitting % 16;
  while (!bytes.empty()) {
    const Bytes piece = bytes.substr(0, machine.chance.between(1, longest_piece));
    bytes.remove_prefix(piece.size());
    stream.arrive(piece);
    settle(machine, stream);
  }
  // Expiries, heartbeats and timeouts.
  for (const Duration silence : {20ms, 1000ms, 15'000ms, 60'000ms}) {
    machine.turn(silence);
    settle(machine, stream);
  }
  return stream.hang_up();
}

Result<std::vector<Method>> methods_in(Bytes output) {
  std::vector<Method> methods;
  if (output == amqp::protocol_header) {  // the answer to another protocol
    return methods;
  }
  while (!output.empty()) {
    const auto frame = amqp::next_frame(output, UINT32_MAX);
    if (!frame) {
      return fail(Errc::bad_frame, "the last {} bytes of output are no frame", output.size());
    }
    if (frame->type == amqp::FrameType::method && frame->payload.size() >= sizeof(Method)) {
      methods.push_back(amqp::method_of(*frame));
    } else if (frame->type != amqp::FrameType::header && frame->type != amqp::FrameType::body &&
               frame->type != amqp::FrameType::heartbeat) {
      return amqp::bad_frame(*frame, "the broker sent it");
    }
    output.remove_prefix(frame->payload.size() + amqp::frame_overhead);
  }
  return methods;
}

}  // namespace

std::string login() {
  using amqp::MethodWriter;
  Buffer out;
  out.append(amqp::protocol_header);
  MethodWriter(out, 0, Method::connection_start_ok)
      .long_string("")
      .short_string("PLAIN")
      .long_string(Bytes("\0guest\0guest", 12))
      .short_string("en_US");
  MethodWriter(out, 0, Method::connection_tune_ok).u16(16).u32(amqp::least_frame_max).u16(10);
  MethodWriter(out, 0, Method::connection_open).short_string("/").short_string("").flag(false);
  MethodWriter(out, 1, Method::channel_open).short_string("");
  return std::string(out.view());
}

Result<std::vector<Method>> converse(Bytes bytes, const Staging& staging) {
  Stage stage(staging);
  const auto output = stage.run([&] { return play(stage.machine, bytes, staging); });
  WAYBILL_TRY(output);
  return methods_in(*output);
}

}  // namespace waybill::fuzz
