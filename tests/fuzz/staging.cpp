#include "fuzz/staging.hpp"

#include "base/log.hpp"

namespace waybill::fuzz {

Stage::Stage(const Staging& staging) : machine(staging.splitting, events) {
  machine.limits.segment_size = 16 * kib;
  machine.limits.block_size = kib;
  if (staging.is_cramped) {
    machine.limits.memory_budget = 4 * kib;
    machine.limits.page_entries = 2;
  }
}

Result<std::string> Stage::run(const std::function<std::string()>& play) {
  WAYBILL_TRY(machine.start());
  std::string output = play();
  WAYBILL_TRY(machine.start());
  return output;
}

void settle(fakes::FakeMachine& machine, net::FakeStream& stream) {
  constexpr int most_turns = 1000;  // queues that feed each other may never rest
  bool busy = true;
  for (int turn = 0; busy && turn < most_turns; ++turn) {
    busy = machine.engine().end_turn();
    busy |= stream.settle();
    for (const Worker worker : {Worker::commit, Worker::read, Worker::upkeep}) {
      busy |= machine.workers().work(std::to_underlying(worker));
    }
    while (machine.workers().finish()) {
      busy = true;
    }
  }
}

int fuzz_with(const uint8_t* data, size_t size,
              const std::function<Result<>(Bytes, const Staging&)>& converse) {
  set_log_level(LogLevel::off);
  ByteReader input(Bytes(reinterpret_cast<const char*>(data), size));
  const auto options = input.read<uint8_t>();
  const Staging staging{.logs_in = options % 8 != 7,
                        .is_cramped = (options & 8) != 0,
                        .splitting = input.read<uint8_t>()};
  if (const Result<> outcome = converse(input.rest(), staging); !outcome) {
    fmt::print(stderr, "{}\n", outcome.error().text);
    std::abort();
  }
  return 0;
}

}  // namespace waybill::fuzz
