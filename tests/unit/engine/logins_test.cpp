#include <gtest/gtest.h>

#include "fakes/fake_machine.hpp"

namespace waybill::engine {
namespace {

class LoggingIn : public testing::Test {
 protected:
  struct Answer {
    bool granted;
    Duration after;
  };

  LoggingIn() {
    ensure(machine.start().has_value());
    machine.engine().logins().add_temporary("ann", "right");
    machine.engine().logins().add_temporary("guest", "guest");
  }

  Answer attempt(Bytes name, Bytes password, const Logins::Origin& origin) {
    const Duration start = machine.clock.uptime();
    std::optional<bool> granted;
    machine.engine().logins().log_in(name, password, origin,
                                     [&](const auto& login) { granted = login.has_value(); });
    for (machine.settle(); !granted; machine.settle()) {
      machine.turn(10ms);
    }
    return {*granted, machine.clock.uptime() - start};
  }

  void guess(int times) {
    for (int made = 0; made < times; ++made) {
      ASSERT_FALSE(attempt("ann", "wrong", guesser).granted);
    }
  }

  const Logins::Origin guesser{"192.0.2.1"};
  const Logins::Origin elsewhere{"192.0.2.2"};
  fakes::NoEvents events;
  fakes::FakeMachine machine{1, events};
};

TEST_F(LoggingIn, GuessesSlowTheirOwnAddressOnly) {
  guess(20);
  EXPECT_EQ(attempt("ann", "wrong", guesser).after, 2s);
  const Answer answer = attempt("ann", "right", elsewhere);
  EXPECT_TRUE(answer.granted);
  EXPECT_EQ(answer.after, 0s);
}

TEST_F(LoggingIn, TheRightPasswordWaitsAsLongAsAGuessAndThenClearsTheCount) {
  guess(20);
  const Answer answer = attempt("ann", "right", guesser);
  EXPECT_TRUE(answer.granted);
  EXPECT_EQ(answer.after, 2s);
  EXPECT_EQ(attempt("ann", "right", guesser).after, 0s);
}

TEST_F(LoggingIn, AFloodOfGuessesDoesNotLockTheUserOut) {
  guess(20);
  for (int made = 0; made < 500; ++made) {
    machine.engine().logins().log_in("ann", "wrong", guesser, [](const auto& /*login*/) {});
  }
  EXPECT_TRUE(attempt("ann", "right", guesser).granted);
}

TEST_F(LoggingIn, FailuresAreForgotten) {
  guess(20);
  machine.turn(12min);
  EXPECT_EQ(attempt("ann", "right", guesser).after, 0s);
}

TEST_F(LoggingIn, GuestComesFromLoopbackOnly) {
  EXPECT_FALSE(attempt("guest", "guest", elsewhere).granted);
  EXPECT_TRUE(attempt("guest", "guest", {"127.0.0.1", true}).granted);
}

}  // namespace
}  // namespace waybill::engine
