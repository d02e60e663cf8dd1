#include "membership/lease.hpp"

#include <pthread.h>

#include <ctime>

#include "base/log.hpp"

namespace waybill::membership {
namespace {

constexpr int renewals_a_length = 10;

// Unlike the steady clock, it goes on while the machine sleeps.
Duration now() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec / 1'000'000);
}

}  // namespace

Lease::Lease(const Settings& settings, const postgres::Database::Address& address, Run life)
    : life_(life),
      length_(settings.lease),
      register_(settings, address),
      renewed_(now() - length_),
      grace_end_(now() + length_),
      thread_([this] { keep(); }) {}

Lease::~Lease() {
  end();
  thread_.join();
}

bool Lease::is_held() const {
  return now() < renewed_.load() + length_;
}

bool Lease::may_judge_others() const {
  const Duration time = now();
  return time < renewed_.load() + length_ / 2 && time >= grace_end_.load();
}

void Lease::keep() {
  pthread_setname_np(pthread_self(), "lease");
  Duration previous = now();
  std::string trouble;
  do {
    const Duration begun = now();
    const Result<bool> goes_on = register_.renew(life_);
    if (register_.sleep(0ms) || goes_on == false) {
      break;
    }
    if (!goes_on) {
      if (std::exchange(trouble, goes_on.error().text) != goes_on.error().text) {
        log_warning("cannot renew this node's lease, so publishers are held: {}", trouble);
      }
      continue;
    }
    // A short gap cannot have cost another node its lease. After one slow commit the others are
    // about to renew too, but after an outage they may still have to find the primary.
    if (const Duration gap = now() - std::exchange(previous, begun); gap > length_ / 2) {
      grace_end_ = std::max(grace_end_.load(), now() + (gap > length_ ? 2 : 1) * length_);
    }
    renewed_ = begun;
    if (!std::exchange(trouble, {}).empty()) {
      log_info("the database is back, and this node has its lease");
    }
  } while (!register_.sleep(length_ / renewals_a_length));
  renewed_ = now() - length_;
}

}  // namespace waybill::membership
