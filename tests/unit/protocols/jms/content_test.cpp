// How JMS's destinations and messages are stored, and how other protocols' messages read.
#include "protocols/jms/content.hpp"

#include <gtest/gtest.h>

namespace waybill::jms {
namespace {

using Type = Destination::Type;

Destination place(Type type, Bytes name) {
  return Destination::named(type, name).value();
}

Properties properties_in(const Message& message) {
  Properties properties;
  EXPECT_TRUE(properties.decode(message.properties));
  return properties;
}

class Mapping : public testing::Test {
 protected:
  Message pack(const Content& content) { return packer.pack(content, to, now).value(); }

  Content read_foreign(Property property, Bytes value, Bytes body = "text") {
    Properties properties;
    properties.set(property, value);
    encoded = properties.encode();
    return Content::of({.properties = encoded, .body = body, .arrived = now});
  }

  const Time now{1'700'000'000'000ms};
  const Destination to = place(Type::queue, "q");
  Packer packer;
  std::string encoded;
};

TEST(JmsDestinations, AreNamedInEachBrokersWay) {
  EXPECT_EQ(place(Type::topic, "a.*.>").pattern(), "a.*.#");
  EXPECT_EQ(place(Type::queue, "topic://a").exchange, "amq.topic");
  EXPECT_EQ(place(Type::queue, "Consumer.A.VirtualTopic.Orders").feed, "VirtualTopic.Orders");
  EXPECT_EQ(place(Type::topic, "prices::shop").key, "shop");
  EXPECT_EQ(place(Type::topic, "prices::shop").feed, "prices");
  EXPECT_EQ(place(Type::queue, "adr:shop:0417").key, "adr:shop:0417");
  EXPECT_EQ(place(Type::queue, "/exchange/a%2Fb/k").exchange, "a/b");
  EXPECT_EQ(Destination::all_named(Type::queue, "a, b,,a,topic://a").value().size(), 3U);
  EXPECT_FALSE(Destination::all_named(Type::queue, " ,"));
  EXPECT_FALSE(Destination::named(Type::temporary_queue, std::string(250, 'a')));
}

TEST_F(Mapping, EveryKindOfReplyAddressComesBack) {
  for (const auto& [type, name] : {std::pair{Type::queue, "a.b"},
                                   {Type::topic, "a/b.c"},
                                   {Type::temporary_queue, "ID:1:2"},
                                   {Type::temporary_topic, "ID:1:3"},
                                   {Type::queue, "/exchange/x/k"}}) {
    const Destination back = Content::of(pack({.reply_to = place(type, name)})).reply_to.value();
    EXPECT_EQ(std::pair(back.type(), back.name()), std::pair(type, std::string(name)));
  }
  EXPECT_EQ(read_foreign(Property::reply_to, "/topic/t").reply_to->type(), Type::topic);
  EXPECT_EQ(read_foreign(Property::reply_to, "amq.gen-1").reply_to->kind,
            Destination::Kind::known_queue);
}

TEST_F(Mapping, HeadersKeepTheirMillisecondsAndTheirLength) {
  const std::string long_id(300, 'c');
  const TableWriter own = TableWriter().integer("n", 1);
  const Message message = pack({.kind = BodyKind::text,
                                .body = "text",
                                .properties = own.view(),
                                .message_id = "ID:1",
                                .correlation_id = long_id,
                                .timestamp = 1'699'999'999'123,
                                .expiration = 1'700'000'005'000,
                                .group_id = "g",
                                .group_sequence = -1});
  EXPECT_EQ(properties_in(message).get(Property::expiration), "5000");
  EXPECT_EQ(properties_in(message).get(Property::content_type), "text/plain");
  const Content back = Content::of(message);
  EXPECT_EQ(std::tie(back.message_id, back.correlation_id, back.group_id, back.content_type),
            std::tuple("ID:1", long_id, "g", ""));
  EXPECT_EQ(std::tie(back.timestamp, back.expiration, back.group_sequence),
            std::tuple(1'699'999'999'123, 1'700'000'005'000, -1));
  TableWriter seen;
  back.for_each_property([&](const Field& field) { seen.add(field); });
  EXPECT_EQ(seen.bytes(), own.bytes());
}

TEST_F(Mapping, AMapIsJsonToOthersAndKeepsItsTypes) {
  const TableWriter map = TableWriter()
                              .text("say", "\"да\"")
                              .add({"small", 'b', "\7"})
                              .add({"real", 'f', "\x3f\x8c\xcc\xcd"})
                              .add({"raw", 'x', "\xff"})
                              .array("list", ArrayWriter().add({}).text("a").view());
  Message message = pack({.kind = BodyKind::map, .body = map.bytes()});
  EXPECT_EQ(message.body,
            R"({"say":"\"да\"","small":7,"real":1.1,"raw":"/w==","list":[null,"a"]})");
  EXPECT_EQ(Content::of(message).kind, BodyKind::map);
  EXPECT_EQ(Content::of(message).body, map.bytes());

  message.body = R"({"edited":true})";
  EXPECT_EQ(Content::of(message).kind, BodyKind::text);
  EXPECT_EQ(Content::of(message).body, message.body);
  EXPECT_FALSE(packer.pack({.kind = BodyKind::map, .body = "\1a?"}, to, now));
}

TEST_F(Mapping, AForeignBodyGoesByItsContentType) {
  const auto kind_of = [&](Bytes type, Bytes body) {
    return read_foreign(Property::content_type, type, body).kind;
  };
  EXPECT_EQ(kind_of("application/JSON; charset=utf-8", "{}"), BodyKind::text);
  EXPECT_EQ(kind_of("text/plain", "\xff"), BodyKind::bytes);
  EXPECT_EQ(kind_of("", "text"), BodyKind::bytes);
  EXPECT_EQ(kind_of("application/x-java-serialized-object", "\xac\xed"), BodyKind::object);
  EXPECT_EQ(read_foreign(Property::expiration, "250").expiration, 1'700'000'000'250);
}

}  // namespace
}  // namespace waybill::jms
