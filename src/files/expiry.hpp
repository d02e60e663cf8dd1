// Deletes the files whose time is up, but for those that an undelivered message names. The
// engine's thread only.
#pragma once

#include "files/store.hpp"

namespace waybill::files {

class Census;

class Expiry {
 public:
  explicit Expiry(Depot& depot) : depot_(depot) {}

  // Every second or so.
  void review();
  // Looks at every bucket now. Gives the number of files that have expired since the last call.
  Task<uint64_t> catch_up();

 private:
  // Times are by the uptime.
  struct Plan {
    Duration keep{};
    Duration next{};
    int fruitless = 0;  // rounds in a row that found only files that must stay
  };

  Task<> go_round(std::vector<std::shared_ptr<Store>> stores);
  Task<bool> sweep(Store& store, std::optional<Census>& census);

  Depot& depot_;
  std::map<std::string, Plan> plans_;  // by space
  Duration rest_until_{};
  bool is_going_round_ = false;
  uint64_t removed_ = 0;
};

}  // namespace waybill::files
