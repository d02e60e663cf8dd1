#include "cli/node.hpp"

#include <csignal>

#include "base/random.hpp"
#include "postgres/journal_store.hpp"

namespace waybill::cli {
namespace {

constexpr const char* password_name = "admin-password";
constexpr const char* cluster_mark = "cluster-node";
// How long clients get to answer the broker's goodbye.
constexpr Duration goodbye_patience = 500ms;

Result<bool> has_document(storage::Catalog& catalog, Bytes kind) {
  bool has_any = false;
  WAYBILL_TRY(catalog.for_each(kind, [&](Bytes /*key*/, Bytes /*body*/) {
    has_any = true;
    return Result<>();
  }));
  return has_any;
}

// An adapter marks a new folder before its engine writes anything there.
Result<> claim_folder(const storage::DataFolder& folder, bool is_edge) {
  constexpr const char* mark = "adapter";
  const auto is_marked = has_document(folder.catalog(), mark);
  const auto is_used = has_document(folder.catalog(), "broker");
  WAYBILL_TRY(is_marked);
  WAYBILL_TRY(is_used);
  if (*is_marked == is_edge) {
    return {};
  }
  if (*is_marked || *is_used) {
    return fail(Errc::precondition_failed, "{} is the data folder of {}; it is run by `waybill {}`",
                folder.path().string(), is_edge ? "a hub" : "an adapter",
                is_edge ? "serve" : "adapter");
  }
  return folder.catalog().commit(std::array{storage::Catalog::Change{mark, "role", "edge"}});
}

Result<> refuse_cluster_folder(const storage::DataFolder& folder) {
  const auto is_marked = has_document(folder.catalog(), cluster_mark);
  WAYBILL_TRY(is_marked);
  if (*is_marked) {
    return fail(Errc::precondition_failed,
                "{} is the data folder of a cluster's node, whose messages and definitions are in "
                "the database that cluster.database names",
                folder.path().string());
  }
  return {};
}

// An adapter trades some speed for memory.
void shrink_for_an_adapter(storage::Limits& limits) {
  limits.block_size = 64 * kib;
  limits.segment_size = std::min(limits.segment_size, 4 * mib);
  limits.changes_between_checkpoints = 50'000;
  limits.spare_segments = 1;
}

}  // namespace

Result<std::unique_ptr<Node>> Node::open(const std::filesystem::path& data, Purpose purpose,
                                         const Configuration& configuration) {
  using IfMissing = storage::DataFolder::IfMissing;
  auto folder = storage::DataFolder::open(
      data, purpose == Purpose::serve ? IfMissing::create : IfMissing::fail);
  WAYBILL_TRY(folder);
  WAYBILL_TRY(refuse_cluster_folder(*folder));
  auto space = folder->journal().space();
  WAYBILL_TRY(space);
  auto limits = storage::Limits::for_disk(space->total, configuration.disk_reserve);
  if (purpose != Purpose::verify) {
    WAYBILL_TRY(claim_folder(*folder, configuration.engine.is_edge));
  }

  const auto shared = std::make_shared<const storage::DataFolder>(std::move(*folder));
  std::unique_ptr<LocalStores> stores(
      new LocalStores{storage::FreezableDisk({shared, &shared->journal()}),
                      storage::WatchedCatalog(shared->catalog())});
  auto node = std::make_unique<Node>(shared, stores->journal, stores->catalog);
  node->local_stores_ = std::move(stores);
  if (configuration.engine.is_edge) {
    shrink_for_an_adapter(limits);
    node->reporter_.emplace(node->loop_.clock());
  } else if (purpose != Purpose::verify) {
    auto trace = shared->open_trace();
    WAYBILL_TRY(trace);
    WAYBILL_TRY(node->open_tracer(node->local_stores_->trace.emplace(std::move(*trace)),
                                  configuration, space->total));
  }
  WAYBILL_TRY(node->open_engine(limits, configuration));
  for (const int signal : {SIGTERM, SIGINT}) {
    node->loop_.on_signal(signal, [&self = *node] { self.begin_stop(); });
  }
  return node;
}

Result<std::shared_ptr<const storage::DataFolder>> Node::open_cluster_folder(
    const std::filesystem::path& data) {
  auto folder = storage::DataFolder::open(data, storage::DataFolder::IfMissing::create);
  WAYBILL_TRY(folder);
  WAYBILL_TRY(claim_folder(*folder, false));
  const auto is_used = has_document(folder->catalog(), "broker");
  WAYBILL_TRY(is_used);
  if (*is_used) {
    log_warning(
        "{} has a single node's data, which is left alone; a cluster gets it only through "
        "`waybill cluster import`",
        data.string());
  } else {
    WAYBILL_TRY(folder->catalog().commit(
        std::array{storage::Catalog::Change{cluster_mark, "role", "node"}}));
  }
  return std::make_shared<const storage::DataFolder>(std::move(*folder));
}

Result<std::unique_ptr<Node>> Node::open_in_cluster(
    std::shared_ptr<const storage::DataFolder> folder, Stores stores,
    const Configuration& configuration) {
  const auto space = stores.journal.space();
  WAYBILL_TRY(space);
  auto node = std::make_unique<Node>(std::move(folder), stores.journal, stores.catalog);
  WAYBILL_TRY(node->open_tracer(stores.trace, configuration, space->total));
  storage::Limits limits;
  if (configuration.engine.membership.value().home == engine::Home::none) {
    node->tracer().keep_no_store();
    limits = storage::Limits::for_disk(space->total, configuration.disk_reserve);
    limits.writes_zeros_ahead = false;
  } else {
    limits = postgres::fit_to_database(storage::Limits::for_disk(space->total, std::nullopt));
  }
  WAYBILL_TRY(node->open_engine(limits, configuration));
  return node;
}

Result<> Node::open_tracer(storage::Disk& disk, const Configuration& configuration,
                           uint64_t disk_size) {
  trace::StoreLimits limits{.keep = configuration.trace_keep};
  limits.max_size =
      configuration.trace_max_size.value_or(std::min(limits.max_size, disk_size / 10));
  return tracer_.emplace(loop_.clock(), loop_.workers(), disk, limits).open(configuration.trace);
}

Result<> Node::open_engine(storage::Limits limits, const Configuration& configuration) {
  limits.memory_budget = configuration.memory_budget.value_or(limits.memory_budget);
  EventSink* events = &no_tracer_;
  if (reporter_) {
    events = &*reporter_;
  } else if (tracer_) {
    events = &*tracer_;
  }
  return assign(engine_,
                engine::Engine::open(environment(), limits, configuration.engine, *events));
}

std::filesystem::path Node::password_file(const storage::DataFolder& folder) {
  return std::filesystem::absolute(folder.path()).lexically_normal() / password_name;
}

// The file comes first: after a crash between the two, a first start makes both again.
Result<> Node::give_password(const std::string& user) {
  const std::string password = random_token();
  WAYBILL_TRY(folder_->write_file(password_name, password + "\n"));
  engine::User& administrator = engine_->users().find_or_add(user);
  administrator.password = engine::PasswordHash::of(password);
  if (!administrator.has_role(engine::Role::administrator)) {
    administrator.tags.emplace_back("administrator");
  }
  engine_->users().save(administrator);
  return {};
}

Result<> Node::run(const std::function<bool()>& after_engine) {
  loop_.on_turn_end([this, after_engine] {
    const bool more = end_turn();
    return (after_engine && after_engine()) || more;
  });
  loop_.run();
  const storage::Journal& journal = engine_->context().store.journal();
  const bool is_alone = !engine_->context().settings.membership;
  if (journal.failure() && !is_alone) {
    return std::unexpected(*journal.failure());
  }
  if (journal.failure()) {
    return fail(Errc::sync_failed,
                "{}. After a failed sync nothing can be promised, so Waybill stops; what it has "
                "confirmed is recovered at the next start",
                journal.failure()->text);
  }
  if (journal.is_stalled()) {
    return fail(Errc::io, "stopped without a last checkpoint, since the disk takes no writes");
  }
  if (is_alone) {
    log_info("stopped");
  }
  return {};
}

void Node::begin_stop(std::function<bool()> may_end) {
  if (engine_->context().stopping) {
    return;
  }
  if (!engine_->context().settings.membership) {
    log_info("stopping");
  }
  engine_->begin_stop();
  may_end_ = std::move(may_end);
  say_goodbye(may_end_ ? net::Loop::Which::clients : net::Loop::Which::all);
}

void Node::say_goodbye(net::Loop::Which which) {
  leaving_ = which;
  loop_.stop_connections(which);
  stop_timer_.start(goodbye_patience);
}

bool Node::is_hung() {
  return tracer_ && tracer_->log() != nullptr && tracer_->log()->writer().is_hung();
}

bool Node::end_turn() {
  const bool more = engine_->end_turn();
  if (tracer_) {
    tracer_->end_turn();
  }
  engine::Context& context = engine_->context();
  if (may_end_ && loop_.connection_count(leaving_) == 0 && may_end_()) [[unlikely]] {
    may_end_ = nullptr;
    say_goodbye(net::Loop::Which::all);
  }
  if (context.store.journal().failure() ||
      (context.stopping && !may_end_ && loop_.connection_count() == 0 &&
       (!tracer_ || tracer_->close()) && engine_->close())) {
    loop_.stop();
  }
  return more;
}

}  // namespace waybill::cli
