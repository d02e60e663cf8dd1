// An engine on real storage and an event loop, made and taken apart in the right order. The
// engine's thread only.
#pragma once

#include "adapter/reporter.hpp"
#include "cli/configuration.hpp"
#include "net/loop.hpp"
#include "storage/data_folder.hpp"
#include "storage/freezable_disk.hpp"
#include "storage/watched_catalog.hpp"

namespace waybill::cli {

class Node {
 public:
  // Only serving makes a missing folder. Verifying changes no file, and so has no tracer.
  enum class Purpose : uint8_t { serve, repair, verify };

  // Where one of a cluster's engines keeps things. They outlive it.
  struct Stores {
    storage::Disk& journal;
    storage::Catalog& catalog;
    storage::Disk& trace;
  };

  // A single node's, which a backup can be taken of.
  struct LocalStores {
    storage::FreezableDisk journal;
    storage::WatchedCatalog catalog;
    std::optional<storage::FreezableDisk> trace;
  };

  // The engine has its definitions, and is not recovered yet. The folder of a hub, of an adapter
  // and of a cluster's node are each refused by the others, but the first two can be verified.
  static Result<std::unique_ptr<Node>> open(const std::filesystem::path& data, Purpose purpose,
                                            const Configuration& configuration);
  // For all the engines of a cluster's node. It may be the one that the cluster was imported from.
  static Result<std::shared_ptr<const storage::DataFolder>> open_cluster_folder(
      const std::filesystem::path& data);
  // The engine's settings have its membership. It takes no signals.
  static Result<std::unique_ptr<Node>> open_in_cluster(
      std::shared_ptr<const storage::DataFolder> folder, Stores stores,
      const Configuration& configuration);

  Node(std::shared_ptr<const storage::DataFolder> folder, storage::Disk& journal,
       storage::Catalog& catalog)
      : folder_(std::move(folder)), journal_(journal), catalog_(catalog) {}
  ~Node() { loop_.shut_down(); }

  const storage::DataFolder& folder() const { return *folder_; }
  // Null in a cluster.
  LocalStores* local_stores() const { return local_stores_.get(); }
  storage::Environment environment() {
    return {loop_.clock(), loop_.workers(), journal_, catalog_};
  }
  net::Loop& loop() { return loop_; }
  engine::Engine& engine() { return *engine_; }
  // A hub has the one, and an adapter the other.
  trace::Tracer& tracer() { return *tracer_; }
  adapter::Reporter& reporter() { return *reporter_; }

  // Serves until SIGTERM or SIGINT, and then stops cleanly. A failed sync ends it at once.
  // `after_engine` has its part in the end of each turn, and says whether it has left the engine
  // work.
  Result<> run(const std::function<bool()>& after_engine);
  // With `may_end`, only the clients go at first. The other connections go once that says so too.
  void begin_stop(std::function<bool()> may_end = {});
  // The trace log's worker is inside a call that may never return, so this cannot be destroyed.
  bool is_hung();

  // Makes the user an administrator with a random password, which goes into password_file().
  Result<> give_password(const std::string& user);
  static std::filesystem::path password_file(const storage::DataFolder& folder);

 private:
  struct NoTracer : EventSink {
    void record(const Event& /*event*/) override {}
  };

  Result<> open_tracer(storage::Disk& disk, const Configuration& configuration, uint64_t disk_size);
  Result<> open_engine(storage::Limits limits, const Configuration& configuration);
  void say_goodbye(net::Loop::Which which);
  bool end_turn();

  const std::shared_ptr<const storage::DataFolder> folder_;
  storage::Disk& journal_;
  storage::Catalog& catalog_;
  std::unique_ptr<LocalStores> local_stores_;
  net::Loop loop_;
  NoTracer no_tracer_;
  std::optional<trace::Tracer> tracer_;
  std::optional<adapter::Reporter> reporter_;
  std::unique_ptr<engine::Engine> engine_;
  std::function<bool()> may_end_;
  net::Loop::Which leaving_ = net::Loop::Which::all;
  Timer stop_timer_{loop_.clock(), [this] { loop_.abort_connections(leaving_); }};
};

}  // namespace waybill::cli
