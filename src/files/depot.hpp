// What all buckets share: the folder, the tasks under way, and announcing changes. The engine's
// thread only.
#pragma once

#include <set>

#include "bus/bus.hpp"
#include "files/folder.hpp"
#include "files/settings.hpp"
#include "files/task.hpp"

namespace waybill::files {

class Store;

class Depot {
 public:
  using Stores = std::map<std::string, std::shared_ptr<Store>, std::less<>>;

  Depot(bus::Bus& bus, const std::filesystem::path& data_folder, Settings settings);
  // The loop must have shut down.
  ~Depot();

  // After recovery. `own_origin` is for a link that no request has given one.
  void start(std::string own_origin);

  bus::Bus& bus() const { return bus_; }
  Clock& clock() const { return bus_.engine().context().clock; }
  bool is_stopping() const { return bus_.engine().context().stopping; }
  Tasks& tasks() { return tasks_; }
  Locks& locks() { return locks_; }
  // Of those that a task is seeing to.
  std::set<int64_t>& chores_in_hand() { return chores_in_hand_; }

  // By the bucket's name. They are up to date.
  const Stores& stores();
  Result<std::shared_ptr<Store>> store_of(Bytes bucket);
  // What a link starts with, for this caller.
  std::string origin_for(const net::HttpRequest& request) const;

  // To be awaited. `work` gets the folder on the worker, and returns a Result.
  template <typename Work>
  auto on_disk(Work work) {
    return Errand(bus_.workers(), [this, work]() -> std::invoke_result_t<Work, Folder&> {
      WAYBILL_TRY(open_folder());
      auto result = work(*folder_);
      WAYBILL_TRY(folder_->index().save());
      return result;
    });
  }

  // Until all that the engine has done so far is on disk.
  Task<> wait_for_sync();

  // On the worker. Null if there has never been a file.
  Result<Folder*> folder_in_use();
  // On the worker, once a backup has ended.
  void thaw() {
    if (folder_) {
      folder_->thaw();
    }
  }
  // What uploads leave free on the disk.
  uint64_t reserve() const { return reserve_; }

  // Sends `file-changed` for each replacement that the index has noted.
  void announce_changes();

 private:
  Result<> open_folder();
  Task<> announce();
  void announce(const Change& change);

  bus::Bus& bus_;
  const Settings settings_;
  const std::filesystem::path path_;
  const uint64_t reserve_;
  storage::Catalog* const catalog_;  // a cluster's, which has the index
  std::unique_ptr<Folder> folder_;   // the worker's
  std::string own_origin_;
  Stores stores_;
  uint64_t stores_version_ = 0;
  Locks locks_;
  std::set<int64_t> chores_in_hand_;
  int64_t announced_ = 0;  // the number of the last change
  bool has_news_ = false;
  bool is_announcing_ = false;
  Timer announce_timer_;
  Tasks tasks_;  // last, since they use all the rest
};

}  // namespace waybill::files
