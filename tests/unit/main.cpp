#include <cstdlib>

#include <gtest/gtest.h>

#include "base/log.hpp"

int main(int argc, char** argv) {
  // Every run tries the same cases, unless RC_PARAMS asks for others.
  ::setenv("RC_PARAMS", "seed=1", 0);
  waybill::set_log_level(waybill::LogLevel::off);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
