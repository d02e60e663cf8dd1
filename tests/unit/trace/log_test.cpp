// The log on real files, with a fake clock and workers.
#include "trace/log.hpp"

#include <fstream>

#include <boost/json/parse.hpp>
#include <gtest/gtest.h>

#include "base/random.hpp"
#include "fakes/fake_workers.hpp"

namespace waybill::trace {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

class TraceLog : public testing::Test {
 protected:
  TraceLog() { fs::create_directory(folder); }
  ~TraceLog() override { fs::remove_all(folder); }

  void open() { log.emplace(clock, workers, options, Broker{"host", "id"}, Settings()); }

  void deliver(size_t count) {
    for (size_t i = 0; i < count; ++i) {
      log->record(
          {.kind = EventKind::left, .id = MessageId{++sent}, .queue = &queue, .message = &message});
    }
  }

  // Time passes, and no worker runs.
  void wait(Duration time) {
    for (Duration passed{}; passed < time; passed += 10ms) {
      log->writer().end_turn();
      clock.advance(10ms);
      clock.run_due_timers();
    }
  }

  void settle() {
    for (int step = 0; step < 200; ++step) {
      wait(10ms);
      workers.step_all();
    }
  }

  std::vector<json::value> lines(const std::string& suffix = "") const {
    std::vector<json::value> parsed;
    std::ifstream input(options.path.string() + suffix);
    for (std::string line; std::getline(input, line);) {
      parsed.push_back(json::parse(line));
    }
    return parsed;
  }

  const LogWriter::Status& status() { return log->writer().status(); }

  const fs::path folder = fs::temp_directory_path() / ("waybill-" + random_token());
  LogOptions options{.path = folder / "trace.jsonl"};
  const TracedQueue queue{.name = "orders"};
  const Message message{.routing_key = "orders", .properties = Bytes("\0\0", 2)};
  uint64_t sent = 0;
  Clock clock;
  fakes::FakeWorkers workers;
  std::optional<Log> log;
};

TEST_F(TraceLog, ASlowWriterHoldsPublishersAndLosesNothing) {
  open();
  deliver(1);
  wait(100ms);
  EXPECT_FALSE(log->writer().is_behind());
  deliver(20'000);
  wait(2s);
  EXPECT_TRUE(log->writer().is_behind());
  settle();
  EXPECT_FALSE(log->writer().is_behind());
  EXPECT_EQ(status().lines, sent);
  EXPECT_EQ(lines().size(), sent);
}

TEST_F(TraceLog, AStuckWriterLetsPublishersGoAndRecovers) {
  open();
  deliver(1);
  wait(100ms);
  deliver(20'000);
  wait(4s);
  EXPECT_TRUE(status().error);
  EXPECT_FALSE(log->writer().is_behind());
  deliver(1);
  EXPECT_EQ(status().dropped, 20'000U);
  settle();
  EXPECT_FALSE(status().error);
  EXPECT_EQ(lines().size(), 2U);
}

TEST_F(TraceLog, APauseOfTheWholeProcessIsNoFailure) {
  open();
  deliver(1);
  wait(100ms);
  clock.advance(1h);
  clock.run_due_timers();
  EXPECT_FALSE(status().error);
}

TEST_F(TraceLog, AStuckWriterDoesNotPreventAStop) {
  open();
  deliver(1);
  EXPECT_FALSE(log->close());
  wait(4s);
  EXPECT_TRUE(log->close());
  EXPECT_TRUE(log->writer().is_hung());
}

TEST_F(TraceLog, MemoryIsBoundedWhenLinesComeDespiteTheHold) {
  open();
  while (status().dropped == 0) {
    deliver(10'000);
    ASSERT_LT(sent, 1'000'000U);
  }
  EXPECT_TRUE(status().error);
  settle();
  EXPECT_FALSE(status().error);
  EXPECT_EQ(status().lines + status().dropped, sent);
}

TEST_F(TraceLog, RotationKeepsTheNewestLinesInOrder) {
  options.max_size = 2 * kib;
  options.files = 3;
  open();
  deliver(100);
  settle();
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 3);
  uint64_t expected = lines(".2").at(0).at("artemisMsgId").to_number<uint64_t>();
  for (const std::string suffix : {".2", ".1", ""}) {
    EXPECT_LE(fs::file_size(options.path.string() + suffix), options.max_size);
    for (const json::value& line : lines(suffix)) {
      EXPECT_EQ(line.at("artemisMsgId").to_number<uint64_t>(), expected++);
    }
  }
  EXPECT_EQ(expected, sent + 1);
}

TEST_F(TraceLog, ALineThatACrashCutShortIsNotContinued) {
  std::ofstream(options.path) << "\"cut short\"";
  open();
  deliver(1);
  settle();
  EXPECT_EQ(lines().size(), 2U);
}

TEST_F(TraceLog, AStormOfDuplicatesIsCountedInFewLines) {
  options.own_events = true;
  open();
  constexpr uint64_t copies = 90'000;
  for (uint64_t i = 0; i < copies; ++i) {
    log->record({.kind = EventKind::duplicate, .id = MessageId{i % 30'000}, .message = &message});
  }
  settle();
  uint64_t counted = 0;
  for (const json::value& line : lines()) {
    counted += line.at("count").to_number<uint64_t>();
  }
  EXPECT_EQ(counted, copies);
  EXPECT_EQ(status().lines, 10'001U);
}

}  // namespace
}  // namespace waybill::trace
