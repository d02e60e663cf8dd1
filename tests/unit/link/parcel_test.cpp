#include "link/parcel.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "link/frame.hpp"

namespace waybill::link {
namespace {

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

}  // namespace
}  // namespace waybill::link
