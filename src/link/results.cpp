#include "link/results.hpp"

namespace waybill::link {
namespace {

constexpr ptrdiff_t most_an_adapter = 10;
constexpr size_t most_bytes = 8 * mib;

}  // namespace

void Results::add(Bytes address, Time time, bus::CommandResult result) {
  if (std::ranges::count(kept_, address, &Kept::address) >= most_an_adapter) {
    const auto oldest = std::ranges::find(kept_, address, &Kept::address);
    bytes_ -= oldest->size();
    kept_.erase(oldest);
  }
  kept_.push_back({std::string(address), time, std::move(result)});
  for (bytes_ += kept_.back().size(); bytes_ > most_bytes; kept_.pop_front()) {
    bytes_ -= kept_.front().size();
  }
}

json::array Results::of(Bytes address) const {
  json::array described;
  for (const Kept& kept : kept_ | std::views::reverse) {
    if (kept.address == address) {
      described.push_back({{"id", kept.result.id},
                           {"state", kept.result.outcome},
                           {"timestamp", milliseconds_of(kept.time)},
                           {"body", kept.result.body}});
    }
  }
  return described;
}

}  // namespace waybill::link
