// The link's format, and the numbers that keep it from doubling a message.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "link/channel.hpp"
#include "link/parcel.hpp"
#include "link/report.hpp"
#include "link/sequences.hpp"
#include "unit/broker.hpp"

namespace waybill::link {
namespace {

using Texts = std::vector<std::string>;

constexpr int window_log = Unpacker::most_window_log;

std::string packed(Packer& packer, Bytes payload, bool remembers = true) {
  Buffer frame;
  begin_frame(frame, Frame::file, payload.size());
  frame.append(payload);
  Buffer out;
  packer.pack(frame.view(), remembers, out);
  return std::string(out.view());
}

Result<Texts> unpacked(Unpacker& unpacker, Bytes bytes) {
  Texts payloads;
  while (true) {
    const auto frame = unpacker.front(bytes);
    WAYBILL_TRY(frame);
    if (!*frame) {
      EXPECT_TRUE(bytes.empty());
      return payloads;
    }
    payloads.emplace_back((*frame)->payload);
    unpacker.pop();
  }
}

std::string noise(size_t size) {
  fakes::Chance chance(size);
  std::string text(size, '\0');
  std::ranges::generate(text, [&] { return static_cast<char>(chance.between(0, UINT8_MAX)); });
  return text;
}

RC_GTEST_PROP(LinkChannel, GivesEachFrameOnceItsBytesHaveComeHoweverTheyAreCut,
              (const std::vector<std::pair<std::string, bool>>& frames, uint8_t cut)) {
  Packer packer(window_log);
  Unpacker unpacker(mib);
  for (const auto& [payload, remembers] : frames) {
    const std::string bytes = packed(packer, payload, remembers);
    Texts got;
    for (size_t at = 0; at < bytes.size(); at += cut + 1) {
      std::ranges::move(unpacked(unpacker, Bytes(bytes).substr(at, cut + 1)).value(),
                        std::back_inserter(got));
    }
    RC_ASSERT(got == Texts{payload});
  }
}

TEST(LinkChannel, CarriesFramesLargerThanItsWindow) {
  Packer packer(window_log);
  Unpacker unpacker(mib);
  for (const std::string& payload : {noise(mib), std::string(mib, 'x')}) {
    EXPECT_EQ(unpacked(unpacker, packed(packer, payload)).value(), Texts{payload});
  }
}

TEST(LinkChannel, CompressesAgainstEarlierFramesUntilItForgets) {
  Packer packer(window_log);
  const std::string payload = noise(kib);
  EXPECT_GT(packed(packer, payload).size(), kib);
  EXPECT_LT(packed(packer, payload, false).size(), 50);
  EXPECT_GT(packed(packer, payload).size(), kib);
}

TEST(LinkChannel, GivesTheSameFrameUntilItIsPopped) {
  Packer packer(window_log);
  Unpacker unpacker(mib);
  std::string both = packed(packer, "first");
  both += packed(packer, "second");
  Bytes rest = both;
  EXPECT_EQ(unpacker.front(rest).value()->payload, "first");
  EXPECT_EQ(unpacked(unpacker, rest).value(), (Texts{"first", "second"}));
}

TEST(LinkChannel, RefusesWhatIsNotItsFormat) {
  const auto is_refused = [](Bytes frames, int its_window_log = window_log) {
    Buffer bytes;
    Packer(its_window_log).pack(frames, true, bytes);
    Unpacker unpacker(100);
    return !unpacked(unpacker, bytes.view());
  };
  EXPECT_FALSE(is_refused("\x0d\x64"));
  EXPECT_TRUE(is_refused("\x0d\x65"));
  EXPECT_TRUE(is_refused("\x7f\x01"));
  EXPECT_TRUE(is_refused("\x0d" + std::string(20, '\x80')));
  EXPECT_TRUE(is_refused("\x0d\x64", window_log + 1));
  Unpacker unpacker(100);
  EXPECT_FALSE(unpacked(unpacker, "GET / HTTP/1.1"));
}

std::string payload_of(ParcelCodec& codec, const Parcel& parcel) {
  Buffer frame;
  codec.write(frame, parcel);
  ByteReader reader(frame.view());
  EXPECT_EQ(reader.read<Frame>(), Frame::parcel);
  const uint64_t size = reader.varint();
  EXPECT_EQ(size, reader.rest().size());
  return std::string(reader.rest());
}

RC_GTEST_PROP(LinkParcel, ComesBackWhicheverWayItsNumbersGo,
              (const std::vector<std::tuple<uint8_t, uint64_t, uint32_t, std::string>>& parcels)) {
  ParcelCodec writer;
  ParcelCodec reader;
  for (const auto& [lane, id, time_ms, body] : parcels) {
    TableWriter notes;
    notes.text("note", body);
    const Time time{Duration(time_ms)};
    const std::string payload = payload_of(
        writer, {lane, MessageId{id}, {kind::report, {}, "properties", body, notes.view(), time}});
    RC_ASSERT(reader.read(payload).value().id == MessageId{id});
    const Parcel again = reader.read(payload).value();
    const Message& got = again.message;
    RC_ASSERT(again.lane == lane && again.id == MessageId{id} && got.arrived == time);
    RC_ASSERT(got.exchange == kind::report && got.properties == "properties" && got.body == body);
    RC_ASSERT(got.annotations.text("note") == body);
    reader.advance(again);
  }
}

TEST(LinkParcel, IsRefusedIfCutShortOrMalformed) {
  const auto written = [](const Message& message) {
    ParcelCodec codec;
    return payload_of(codec, {.id = MessageId{1000}, .message = message});
  };
  const std::string whole = written({.exchange = kind::message, .properties = "properties"});
  for (size_t size = 0; size <= whole.size(); ++size) {
    EXPECT_EQ(ParcelCodec().read(Bytes(whole).substr(0, size)).has_value(), size == whole.size());
  }
  EXPECT_FALSE(ParcelCodec().read(written({.annotations = Table("\x05no")})));
  EXPECT_FALSE(ParcelCodec().read(written({.arrived = Time(-1ms)})));
}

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

class LinkSequences : public testing::Test {
 protected:
  LinkSequences() { broker.declare("q"); }

  engine::Context& context() { return broker.machine.engine().context(); }

  // Returns its id, once it is on disk.
  MessageId store() {
    const MessageId id = context().store.next_id();
    broker.publish("q", {"message"});
    return id;
  }

  void crash() {
    broker.lose_power();
    broker.start();
  }

  void mark(Bytes peer, Bytes run, uint8_t lane, MessageId id) {
    Marks marks(context().ledger, peer);
    marks.choose_run(run);
    marks.add(lane, id);
    marks.save();
  }

  bool has(Bytes peer, Bytes run, uint8_t lane, MessageId id) {
    Marks marks(context().ledger, peer);
    marks.choose_run(run);
    return marks.has(lane, id);
  }

  unit::Broker broker;
};

TEST_F(LinkSequences, MessageKeepsItsTokenAndEachRunHasANewOne) {
  std::map<std::string, MessageId> by_token;
  for (size_t run = 1; run <= 3; ++run) {
    const Runs runs(context());
    const MessageId id = store();
    by_token[runs.of(id).token] = id;
    EXPECT_EQ(by_token.size(), run);
    for (const auto& [token, earlier] : by_token) {
      EXPECT_EQ(runs.of(earlier).token, token);
    }
    crash();
  }
}

TEST_F(LinkSequences, SenderThatStartsFromTheSameIdsHasAnotherToken) {
  const MessageId next = context().store.next_id();
  const std::string first = Runs(context()).of(next).token;
  EXPECT_NE(Runs(context()).of(next).token, first);
}

TEST_F(LinkSequences, MarkIsOfOnePeerRunAndLaneAndOutlivesACrash) {
  mark("shop", "run", 4, MessageId{10});
  store();
  crash();
  EXPECT_TRUE(has("shop", "run", 4, MessageId{9}));
  EXPECT_TRUE(has("shop", "run", 4, MessageId{10}));
  EXPECT_FALSE(has("shop", "run", 4, MessageId{11}));
  EXPECT_FALSE(has("shop", "run", 5, MessageId{1}));
  EXPECT_FALSE(has("shop", "other", 4, MessageId{1}));
  EXPECT_FALSE(has("other", "run", 4, MessageId{1}));
}

TEST_F(LinkSequences, PeersWhoseNamesRunIntoTheirTokensKeepApart) {
  mark("shop 1", "run", 4, MessageId{10});
  EXPECT_FALSE(has("shop", "1 run", 4, MessageId{1}));
}

TEST_F(LinkSequences, ChangeOfRunKeepsWhatWasNotSavedYet) {
  Marks marks(context().ledger, "shop");
  marks.choose_run("old");
  marks.add(4, MessageId{10});
  marks.choose_run("new");
  EXPECT_FALSE(marks.has(4, MessageId{10}));
  marks.choose_run("old");
  EXPECT_TRUE(marks.has(4, MessageId{10}));
}

TEST_F(LinkSequences, RunsThatHaveLongBroughtNothingAreForgotten) {
  for (uint64_t run = 0; run < 100; ++run) {
    mark("shop", "busy", 0, MessageId{run});
    mark("shop", std::to_string(run), 4, MessageId{10});
  }
  EXPECT_FALSE(has("shop", "0", 4, MessageId{10}));
  EXPECT_TRUE(has("shop", "90", 4, MessageId{10}));
  EXPECT_TRUE(has("shop", "busy", 0, MessageId{1}));
}

}  // namespace
}  // namespace waybill::link
