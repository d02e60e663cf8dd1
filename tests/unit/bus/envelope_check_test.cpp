// A message's headers, between an installation's names and the stored ones.
#include "bus/envelope_check.hpp"

#include <gtest/gtest.h>

#include "message/envelope.hpp"

namespace waybill::bus {
namespace {

TEST(StoredNames, ChangeOnlyThePrefixAndKeepEachValuesType) {
  TableWriter given;
  given.integer("x-own-priority", 5).text("x-own-data-type", "price").flag("urgent", true);
  TableWriter expected;
  expected.integer(envelope::priority, 5).text(envelope::data_type, "price").flag("urgent", true);
  EXPECT_EQ(under_stored_names(given.view(), "x-own-").bytes(), expected.bytes());
}

TEST(StoredNames, LeaveOutANameThatWouldNotFit) {
  TableWriter given;
  given.text("p-" + std::string(253, 'a'), "value");
  EXPECT_TRUE(under_stored_names(given.view(), "p-").view().empty());
}

}  // namespace
}  // namespace waybill::bus
