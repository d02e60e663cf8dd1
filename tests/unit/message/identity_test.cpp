#include "message/identity.hpp"

#include <gtest/gtest.h>

namespace waybill {
namespace {

Properties with_headers(const TableWriter& headers) {
  Properties properties;
  properties.set(Property::headers, headers.bytes());
  return properties;
}

TEST(Identity, AMessageMayHaveNone) {
  const Properties properties;
  EXPECT_FALSE(Identity::may_have(properties));
  const Identity identity(properties, {});
  EXPECT_EQ(identity.id(), "");
  EXPECT_FALSE(identity.is_known_as(""));
}

TEST(Identity, ItIsShownByItsBestIdAndKnownByAll) {
  const std::vector<std::string> names{"msgId"};
  const TableWriter headers = TableWriter().text(envelope::message_id, "c").text("msgId", "a");
  Properties properties = with_headers(headers);
  EXPECT_EQ(Identity(properties, {}).id(), "c");
  properties.set(Property::message_id, "b");
  EXPECT_EQ(Identity(properties, {}).id(), "b");

  const Identity identity(properties, names);
  EXPECT_EQ(identity.id(), "a");
  for (const Bytes id : {"a", "b", "c"}) {
    EXPECT_TRUE(identity.is_known_as(id)) << id;
  }
  EXPECT_FALSE(identity.is_known_as("d"));
}

TEST(Identity, TheOrderOfTheNamesDecidesAndNotThatOfTheHeaders) {
  const std::vector<std::string> names{"void", "best", "next"};
  for (const TableWriter& headers :
       {TableWriter().text("best", "1").text("next", "2"),
        TableWriter().text("next", "2").text("best", "1").add({"void", 'V', ""})}) {
    EXPECT_EQ(Identity(with_headers(headers), names).id(), "1");
  }
}

TEST(Identity, NumbersAreTheirDigits) {
  const std::vector<std::string> names{"msgId"};
  const TableWriter headers = TableWriter()
                                  .integer("msgId", -1)
                                  .integer(envelope::message_id, 2)
                                  .integer(envelope::correlation_id, 3)
                                  .integer(envelope::object_id, 4)
                                  .flag(envelope::data_type, true);
  const Identity identity(with_headers(headers), names);
  EXPECT_EQ(identity.ids, (std::array<Bytes, 3>{"-1", "", "2"}));
  EXPECT_EQ(identity.correlation_id, "3");
  EXPECT_EQ(identity.object_id, "4");
  EXPECT_EQ(identity.data_type, "true");
}

TEST(Identity, TheEnvelopesCorrelationIdGoesBeforeTheProtocols) {
  Properties properties;
  properties.set(Property::correlation_id, "protocol");
  EXPECT_EQ(Identity(properties, {}).correlation_id, "protocol");
  const TableWriter headers = TableWriter().text(envelope::correlation_id, "envelope");
  properties.set(Property::headers, headers.bytes());
  EXPECT_EQ(Identity(properties, {}).correlation_id, "envelope");
}

}  // namespace
}  // namespace waybill
