// Each journal is recovered as a bare store, with no engine to act on it. Its messages are stored
// again in the first journal's engine, in the same part and lane. What was on its way between two
// journals follows, unless the receiver had it already.
#include "cli/merging.hpp"

#include <csignal>
#include <set>

#include "backup/awaiting.hpp"
#include "cli/node.hpp"
#include "cluster/inbox.hpp"
#include "cluster/outbox.hpp"
#include "engine/placement.hpp"
#include "engine/queue.hpp"
#include "engine/screening.hpp"
#include "postgres/journal_store.hpp"
#include "storage/index_reader.hpp"

namespace waybill::cli {
namespace {

using files::Task;
using storage::Catalog;
using storage::DataFolder;
using storage::QueueIndex;

// Where journeys say that such a message has come from.
constexpr Bytes from_a_backup = "backup";
constexpr size_t messages_a_slice = 2048;

// Every queue is at home in the one journal. What a single node would not keep over a restart goes.
Result<> make_definitions_single(Catalog& catalog) {
  std::vector<Catalog::Change> changes;
  std::set<std::tuple<bool, std::string, std::string>> gone;  // is a queue, host and name
  const auto name_in = [](Table key, bool is_queue, Bytes field) {
    return std::tuple(is_queue, std::string(key.text("vhost")), std::string(key.text(field)));
  };
  for (const std::string kind : {"exchange", "queue"}) {
    WAYBILL_TRY(catalog.for_each(kind, [&](Bytes key, Bytes body) {
      if (Table(body).flag("transient") || Table(body).integer("owner") != 0) {
        gone.insert(name_in(Table(key), kind == "queue", "name"));
        changes.push_back({kind, std::string(key), std::nullopt});
      } else if (Table(body).integer("home") != 0) {
        changes.push_back({kind, std::string(key), TableWriter(Table(body), {"home"}).bytes()});
      }
      return Result<>();
    }));
  }
  WAYBILL_TRY(catalog.for_each("binding", [&](Bytes key, Bytes /*body*/) {
    const Table binding(key);
    if (gone.contains(name_in(binding, false, "source")) ||
        gone.contains(name_in(binding, binding.flag("to_queue"), "name"))) {
      changes.push_back({"binding", std::string(key), std::nullopt});
    }
    return Result<>();
  }));
  return catalog.commit(changes);
}

// The lanes of parked messages stand for these.
Result<> copy_causes(Catalog& from, Catalog& to) {
  std::vector<Catalog::Change> changes;
  WAYBILL_TRY(from.for_each("causes", [&](Bytes key, Bytes body) {
    changes.push_back({"causes", std::string(key), std::string(body)});
    return Result<>();
  }));
  return to.commit(changes);
}

// The first journal is read as it was while it is also added to. Segments are shared by links.
Result<> make_twin(const std::filesystem::path& folder, const std::filesystem::path& twin) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::create_directory(twin, error)) {
    fs::copy(folder / "journal", twin / "journal",
             fs::copy_options::create_hard_links | fs::copy_options::recursive, error);
  }
  for (const char* name : {"journal/manifest", "catalog.db"}) {  // which are changed in place
    if (!error && (fs::remove(twin / name, error) || !error)) {
      fs::copy_file(folder / name, twin / name, error);
    }
  }
  return error ? fail(Errc::io, "cannot link {}: {}", folder.string(), error.message())
               : Result<>();
}

class OldJournal final : QueueIndex::Listener {
 public:
  OldJournal(DataFolder folder, net::Loop& loop, Bytes id)
      : folder_(std::move(folder)),
        store_({loop.clock(), loop.workers(), folder_.journal(), folder_.catalog()},
               {.disk_reserve = 0, .spare_segments = 0}, storage::Salt{storage::checksum(id)}) {}

  static Result<std::unique_ptr<OldJournal>> open(const std::filesystem::path& path,
                                                  net::Loop& loop) {
    auto folder = DataFolder::open(path, DataFolder::IfMissing::fail);
    WAYBILL_TRY(folder);
    std::string id;
    WAYBILL_TRY(folder->catalog().for_each("broker", [&](Bytes /*key*/, Bytes body) {
      id = body;
      return Result<>();
    }));
    return std::make_unique<OldJournal>(std::move(*folder), loop, id);
  }

  // It forgets all but the indexes that are wanted.
  Result<> recover(const std::function<bool(storage::IndexId)>& is_wanted) {
    const auto find = [&](storage::IndexId id) -> QueueIndex* {
      if (is_wanted(id) && !indexes.contains(id)) {
        indexes[id] = store_.open_index(id, true, *this);
      }
      return indexes.contains(id) ? indexes[id].get() : nullptr;
    };
    return store_.recover(find, false);
  }

  storage::Store& store() { return store_; }
  engine::Ledger& ledger() { return ledger_; }

 private:
  void index_ready() override {}

  DataFolder folder_;
  storage::Store store_;
  engine::Ledger ledger_{store_.journal()};

 public:
  std::map<storage::IndexId, std::shared_ptr<QueueIndex>> indexes;  // they go before the store
};

class Merger {
 public:
  explicit Merger(Node& node) : node_(node), context_(node.engine().context()) {}
  ~Merger() { node_.loop().shut_down(); }

  Result<> open(std::span<const std::filesystem::path> paths) {
    for (const auto& [host_name, host] : node_.engine().hosts()) {
      for (const auto& [name, queue] : host->queues()) {
        context_.queues[queue->id()] = queue.get();
      }
    }
    for (const std::filesystem::path& path : paths) {
      const bool has_own_queues = journals_.empty();
      WAYBILL_TRY(assign(journals_.emplace_back(), OldJournal::open(path, node_.loop())));
      WAYBILL_TRY(journals_.back()->recover([&](storage::IndexId id) {
        return cluster::Outbox::receiver_of(id) || (!has_own_queues && queue_of(id) != nullptr);
      }));
    }
    return {};
  }

  // No queue is run, so nothing expires or comes due. It ends as in a crash, since a consumer may
  // have seen any of these messages.
  Result<> run() {
    Result<> outcome = fail(Errc::forced, "it was interrupted");
    net::Loop& loop = node_.loop();
    context_.stopping = true;
    for (const int signal : {SIGTERM, SIGINT}) {
      loop.on_signal(signal, [&loop] { loop.stop(); });
    }
    loop.on_turn_end([this] {
      context_.store.end_turn();
      node_.tracer().end_turn();
      for (const auto& journal : journals_) {
        journal->store().end_turn();
      }
      return false;
    });
    tasks_.start(move_all(), [&](const Result<>& result) {
      outcome = result;
      loop.stop();
    });
    loop.run();
    return outcome;
  }

 private:
  using Taker = std::function<void(const storage::Slice::Item&)>;

  engine::Queue* queue_of(storage::IndexId id) const {
    return find_in(context_.queues, std::to_underlying(id) / engine::Queue::part_count);
  }

  Task<> move_all() {
    co_await files::pause(context_.clock, 1ms);  // until the loop runs
    for (const bool of_outboxes : {false, true}) {
      for (size_t number = 0; number < journals_.size(); ++number) {
        for (const auto& [id, index] : journals_[number]->indexes) {
          if (cluster::Outbox::receiver_of(id).has_value() == of_outboxes) {
            auto moving = of_outboxes ? move_outbox(number, *index) : move_queue(*index);
            WAYBILL_CO_TRY(co_await moving);
          }
        }
      }
    }
    context_.ledger.erase_under("cluster ");
    for (const auto& journal : journals_) {
      if (!journal->ledger().find(engine::filtered_note).empty()) {
        context_.ledger.put(engine::filtered_note, "1");
      }
    }
    const storage::Ticket ticket = context_.store.journal().demand_sync();
    while (!context_.store.journal().is_synced(ticket)) {
      WAYBILL_CO_TRY(co_await wait_for_disk());
    }
    co_return {};
  }

  Task<> move_queue(QueueIndex& index) {
    engine::Queue& queue = *queue_of(index.id());
    const auto part = static_cast<Part>(std::to_underlying(index.id()) % engine::Queue::part_count);
    return read_all(index, [this, &queue, part](const storage::Slice::Item& item) {
      const Message before = Message::decode(item.message);
      engine::Successor same(before, item.entry.id, engine::Successor::Keeps::everything);
      const Passage passage{from_a_backup, origin_of(before, item.entry.id), false};
      engine::put_back(context_, queue, same.message(), part, item.entry,
                       {.kind = EventKind::arrived, .passage = &passage});
    });
  }

  Task<> move_outbox(size_t from, QueueIndex& index) {
    const size_t to = std::to_underlying(cluster::Outbox::receiver_of(index.id()).value());
    const std::string sender = cluster::Senders::key_of(static_cast<engine::Home>(from), {});
    // An inbox passes over what its sender's mark covers.
    cluster::Senders marks(context_.ledger);
    marks.highest(sender) = cluster::Senders(journals_.at(to)->ledger()).highest(sender);
    cluster::Inbox inbox(context_, marks, sender, std::string(from_a_backup));
    co_return co_await read_all(index, [&](const storage::Slice::Item& item) {
      Buffer parcel;
      cluster::Writer(parcel).values(item.entry.id, /*is_resent=*/true).text(item.message);
      inbox.take(cluster::Reader(parcel.view()));
    });
  }

  Task<> read_all(QueueIndex& index, Taker take) {
    const storage::Wanted all;
    for (storage::Cursor from;;) {
      const auto slice = co_await backup::eventually<storage::Slice>(
          context_.clock,
          [&](auto done) { storage::IndexReader::read(index, all, from, messages_a_slice, done); });
      for (const storage::Slice::Item& item : slice->items) {
        while (context_.store.admit(item.message.size()) != storage::Store::Admission::granted) {
          WAYBILL_CO_TRY(co_await wait_for_disk());
        }
        if (item.message.empty()) {
          log_error("message {} was damaged in the cluster, and is left out",
                    std::to_underlying(item.entry.id));
        } else {
          take(item);
        }
      }
      if (slice->is_last) {
        co_return {};
      }
      from = slice->end;
    }
  }

  Task<> wait_for_disk() {
    if (const auto& failure = context_.store.journal().failure()) {
      co_return std::unexpected(*failure);
    }
    if (context_.store.is_full()) {
      co_return fail(Errc::no_space, "the disk has no room for a second copy of the messages");
    }
    co_return co_await files::pause(context_.clock, 1ms);
  }

  Node& node_;
  engine::Context& context_;
  std::vector<std::unique_ptr<OldJournal>> journals_;
  files::Tasks tasks_;
};

}  // namespace

Result<> merge_journals(std::span<const std::filesystem::path> journals) {
  set_log_level(LogLevel::warning);
  {
    const auto first = DataFolder::open(journals.front(), DataFolder::IfMissing::fail);
    WAYBILL_TRY(first);
    WAYBILL_TRY(make_definitions_single(first->catalog()));
    for (const std::filesystem::path& path : journals.subspan(1)) {
      const auto other = DataFolder::open(path, DataFolder::IfMissing::fail);
      WAYBILL_TRY(other);
      WAYBILL_TRY(copy_causes(other->catalog(), first->catalog()));
    }
  }
  std::vector<std::filesystem::path> sources(journals.begin(), journals.end());
  sources.front() /= "twin";
  WAYBILL_TRY(make_twin(journals.front(), sources.front()));
  {
    const auto node =
        Node::open(journals.front(), Node::Purpose::repair, configuration_keeping_all());
    WAYBILL_TRY(node);
    // So that no segment which the twin shares is written over.
    const auto shared = (*node)->local_stores()->journal.freeze(postgres::is_lasting);
    WAYBILL_TRY(shared);
    WAYBILL_TRY((*node)->engine().recover());
    Merger merger(**node);
    WAYBILL_TRY(merger.open(sources));
    WAYBILL_TRY(merger.run());
  }
  std::error_code ignored;  // it is not among what is moved into place
  std::filesystem::remove_all(sources.front(), ignored);
  return {};
}

}  // namespace waybill::cli
