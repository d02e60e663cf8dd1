#include "engine/groups.hpp"

#include "storage/format.hpp"

namespace waybill::engine {

bool Groups::is_open_to(const Consumer& consumer, Bytes group, MessageId id) {
  const auto found = groups_.find(storage::checksum(group));
  if (found == groups_.end() || found->second.owner == &consumer) {
    return true;
  }
  found->second.last_left = std::max(found->second.last_left, id);
  return false;
}

bool Groups::give(const Consumer& consumer, Bytes group) {
  Group& given = groups_[storage::checksum(group)];
  given.owner = &consumer;
  given.used = ++uses_;
  if (groups_.size() <= most) {
    return false;
  }
  std::vector<uint64_t> uses;
  uses.reserve(groups_.size());
  for (const auto& [hash, each] : groups_) {
    uses.push_back(each.used);
  }
  std::ranges::nth_element(uses, uses.begin() + most / 2);
  erase_if(groups_, [&](const auto& item) { return item.second.used < uses[most / 2]; });
  return true;
}

bool Groups::close(Bytes group, MessageId last) {
  const auto found = groups_.find(storage::checksum(group));
  if (found == groups_.end()) {
    return false;
  }
  const bool has_more = found->second.last_left > last;
  groups_.erase(found);
  return has_more;
}

bool Groups::release(const Consumer& consumer) {
  return erase_if(groups_, [&](const auto& item) { return item.second.owner == &consumer; }) > 0;
}

}  // namespace waybill::engine
