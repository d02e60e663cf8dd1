#include "protocols/openwire/mapping.hpp"

#include <gtest/gtest.h>

namespace waybill::openwire {
namespace {

TEST(OpenWireIds, KeepAProducersPartsOnlyIfTheySpellTheSameId) {
  const MessageKey own = MessageKey::of("ID:host-1:2:3:4:50", 7);
  EXPECT_EQ(std::tuple(own.connection, own.session, own.producer, own.sequence, own.text),
            std::tuple("ID:host-1:2", 3, 4, 50, ""));
  for (const Bytes foreign : {"ID:host:3:4:050", "ID:3:4", "order:1:2:3", "ID:h:1:2:-3"}) {
    EXPECT_EQ(MessageKey::of(foreign, 7).text, foreign);
    EXPECT_EQ(MessageKey::of(foreign, 7).sequence, 7);
  }
}

}  // namespace
}  // namespace waybill::openwire
