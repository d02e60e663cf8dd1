#include "link/report.hpp"

#include <gtest/gtest.h>

namespace waybill::link {
namespace {

const Note step{.id = MessageId{7},
                .relay = {Relay::Step::retry_scheduled, Time(5s), "нет товара", 3, Time(9s)},
                .lineage = UINT64_MAX,
                .version = -2};

std::string written(const Note& note) {
  Buffer out;
  note.write(out);
  return std::string(out.view());
}

TEST(LinkNote, ComesBackOneAfterAnother) {
  const std::string report =
      written(step) + written({.is = Note::Is::copies, .message_id = "r-1", .count = 20'000'000});
  ByteReader reader(report);
  const Note first = Note::read(reader).value();
  const auto fields = [](const Note& note) {
    const Relay& relay = note.relay;
    return std::tuple(note.is, note.id, relay.step, relay.time, relay.cause, relay.attempt,
                      relay.due, note.lineage, note.version);
  };
  EXPECT_TRUE(fields(first) == fields(step));
  const Note second = Note::read(reader).value();
  EXPECT_EQ(second.message_id, "r-1");
  EXPECT_EQ(second.count, 20'000'000);
  EXPECT_TRUE(reader.at_end());
}

TEST(LinkNote, CutsALongCauseBetweenCharacters) {
  std::string cause;
  for (int count = 0; count < 200; ++count) {
    cause += "я";
  }
  const std::string report = written({.relay = {.cause = cause}});
  ByteReader reader(report);
  EXPECT_EQ(Note::read(reader).value().relay.cause, cause.substr(0, 254));
}

TEST(LinkNote, IsRefusedIfCutShortOrOfNoKnownKind) {
  const auto is_read = [](Bytes report) {
    ByteReader reader(report);
    return Note::read(reader).has_value();
  };
  const std::string whole = written(step);
  for (size_t size = 0; size <= whole.size(); ++size) {
    EXPECT_EQ(is_read(Bytes(whole).substr(0, size)), size == whole.size());
  }
  for (const size_t at : {0, 1}) {
    EXPECT_FALSE(is_read(std::string(whole).replace(at, 1, "\x7f")));
  }
}

}  // namespace
}  // namespace waybill::link
