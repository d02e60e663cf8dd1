#include "cli/engine_thread.hpp"

#include <pthread.h>

#include "cluster/member.hpp"
#include "membership/outlook.hpp"
#include "membership/steward.hpp"
#include "postgres/journal_store.hpp"
#include "storage/memory_catalog.hpp"

namespace waybill::cli {
namespace {

namespace fs = std::filesystem;
using engine::Home;
using membership::Bulletin;
using membership::Service;
using membership::Steward;
using membership::Tenancy;

// For what its clients have published to reach its queues, before an engine stops.
constexpr Duration drain_patience = 3s;
constexpr Duration retry_pause = 200ms;

// A node stays within the limits of its configuration even while it holds every journal.
Configuration share_of(Configuration configuration, engine::Membership membership, bool dev) {
  membership.allows_local_files = dev;
  configuration.engine.membership = membership;
  if (auto& budget = configuration.memory_budget) {
    budget = std::max<size_t>(*budget / (membership.home_count + 1), 2 * mib);
  }
  const uint64_t trace_size = configuration.trace_max_size.value_or(trace::StoreLimits().max_size);
  configuration.trace_max_size = std::max<uint64_t>(trace_size / membership.home_count, mib);
  return configuration;
}

Result<std::unique_ptr<storage::Disk>> make_disk(const fs::path& path) {
  std::error_code error;
  if (fs::create_directories(path, error); error) {
    return fail(Errc::io, "cannot create {}: {}", path.string(), error.message());
  }
  return storage::open_disk(path);
}

// The part of an engine's life that has its loop. That thread only.
class Residence {
 public:
  Residence(Node& node, const Configuration& configuration, const Tenancy& tenancy,
            const std::shared_ptr<net::Mailbox>& mailbox, const Bulletin& bulletin)
      : node_(node),
        home_(tenancy.membership.home),
        outlook_(node.loop(), mailbox, tenancy, bulletin),
        member_(cluster::Member::make(node.engine(), outlook_)),
        services_(Services::make(node, configuration)),
        reader_(node.loop(), mailbox),
        drain_timer_(node.loop().clock(), [] {}) {}

  Result<> recover(const Premises& premises) {
    WAYBILL_TRY(services_->recover(premises.dev));
    services_->introduce(premises.listeners);
    services_->api().join(*member_, home_ == Home::main ? &outlook_ : nullptr);
    if (home_ == Home::main && premises.errand) {
      WAYBILL_TRY(premises.errand(node_, services_->api()));
    }
    member_->start();
    return {};
  }

  Result<> run(std::atomic<bool>& is_ready) {
    return node_.run([&] {
      const bool has_served = services_->end_turn();
      const bool has_linked = member_->end_turn();
      is_ready.store(member_->is_ready() && !node_.engine().context().stopping,
                     std::memory_order_relaxed);
      return has_served || has_linked;
    });
  }

  void learn(const Bulletin& bulletin) { outlook_.learn(bulletin); }

  void admit(Service service, net::Parcel& parcel) {
    const Listeners::Factories& clients = services_->factories();
    const net::ProtocolFactory link = [this](net::Stream& stream) {
      return member_->accept(stream);
    };
    const std::array factories{&link,         &clients.amqp,     &clients.stomp,
                               &clients.mqtt, &clients.openwire, &clients.http};
    const net::ProtocolFactory& factory = *factories.at(std::to_underlying(service));
    const bool is_client = service != Service::link;
    if (factory && !(is_client && node_.engine().context().stopping)) {
      net::unpack(node_.loop(), parcel, factory, is_client);
    }
  }

  void hand_over() {
    if (home_ != Home::none) {
      node_.engine().context().store.keep_transients_on_close();
    }
    drain_timer_.start(drain_patience);
    node_.begin_stop(
        [this] { return !is_announcing_ && (member_->is_drained() || !drain_timer_.running()); });
    if (const auto successor = scale_down_successor()) {
      is_announcing_ = true;
      services_->api().announce_scale_down(*successor, [this] { is_announcing_ = false; });
    }
  }

  void drop() { node_.loop().stop(); }

  void reopen_trace_log() {
    if (trace::Log* log = node_.tracer().log()) {
      log->writer().reopen();
    }
  }

 private:
  std::optional<std::string> scale_down_successor() const {
    const membership::Status& status = outlook_.status();
    const auto find = [&](const std::string& name) {
      return std::ranges::find(status.nodes, name, &membership::NodeStatus::name);
    };
    const auto self = find(outlook_.self().node);
    if (home_ == Home::none || self == status.nodes.end() ||
        self->state != membership::NodeState::retiring) {
      return std::nullopt;
    }
    const auto next = find(status.journals.at(std::to_underlying(home_)).wish);
    return next != status.nodes.end() ? next->name + "/" + next->address : "";
  }

  Node& node_;
  const Home home_;
  membership::Outlook outlook_;
  const std::unique_ptr<cluster::Member> member_;
  const std::unique_ptr<Services> services_;
  net::Mailbox::Reader reader_;
  Timer drain_timer_;
  bool is_announcing_ = false;
};

class Lodger final : public EngineThread, public std::enable_shared_from_this<Lodger> {
 public:
  Lodger(Premises& premises, Tenancy tenancy)
      : premises_(premises),
        tenancy_(std::move(tenancy)),
        configuration_(share_of(premises.configuration, tenancy_.membership, premises.dev)),
        scratch_(premises.scratch() / std::to_string(std::to_underlying(tenancy_.self.run))),
        store_(make_store()) {}

  // The thread shares this, since it may be left behind.
  void begin(std::shared_ptr<const Bulletin> bulletin) {
    thread_ = std::thread(
        [self = shared_from_this(), bulletin = std::move(bulletin)] { self->live(*bulletin); });
  }
  void see_off() override { is_hung_ ? thread_.detach() : thread_.join(); }

  Phase phase() const override { return phase_; }
  bool is_ready() const override { return is_ready_ && !is_leaving_ && phase_ == Phase::running; }
  // Without the database an operator must still be able to ask the API what is wrong.
  bool takes(Service service) const override {
    return service == Service::link || is_ready() ||
           (service == Service::http && !is_leaving_ && phase_ == Phase::running);
  }
  std::string trouble() const override { return is_dropped_ ? "" : trouble_; }

  void tell(std::shared_ptr<const Bulletin> bulletin) override {
    mailbox_->post([this, bulletin = std::move(bulletin)] { residence_->learn(*bulletin); });
  }
  void admit(Service service, std::shared_ptr<net::Parcel> parcel) override {
    mailbox_->post(
        [this, service, parcel = std::move(parcel)] { residence_->admit(service, *parcel); });
  }
  void reopen_trace_log() override {
    mailbox_->post([this] { residence_->reopen_trace_log(); });
  }

  void hand_over() override {
    if (!std::exchange(is_leaving_, true)) {
      mailbox_->post([this] { residence_->hand_over(); });
    }
  }

  void drop() override {
    if (!std::exchange(is_dropped_, true)) {
      is_leaving_ = true;
      mailbox_->post([this] { residence_->drop(); });
      abandon_database();
    }
  }

 private:
  Home home() const { return tenancy_.membership.home; }

  Result<std::unique_ptr<postgres::JournalStore>> make_store() const {
    if (home() == Home::none) {
      return nullptr;
    }
    return postgres::JournalStore::make({.address = tenancy_.database,
                                         .safety = membership::safety_of(configuration_.cluster),
                                         .journal = std::to_underlying(home()),
                                         .run = std::to_underlying(tenancy_.self.run),
                                         .scratch = scratch_,
                                         .most_bytes = configuration_.cluster.journal_max_size});
  }

  // Null for the front. Like abandon_database(), it is for either thread.
  postgres::JournalStore* store() const { return store_ ? store_->get() : nullptr; }

  void abandon_database() const {
    interruption_.raise();
    if (store() != nullptr) {
      store()->abandon();
    }
  }

  // The rest is on the engine's thread.

  void live(const Bulletin& bulletin) {
    const std::string name =
        home() == Home::none ? "front" : fmt::format("journal {}", std::to_underlying(home()));
    pthread_setname_np(pthread_self(), name.c_str());
    Result<> result;
    try {
      result = home() == Home::none ? serve_front(bulletin) : serve_journal(bulletin);
    } catch (const std::system_error& error) {  // out of descriptors or threads
      result = fail(Errc::io, "{}", error.what());
    }
    std::error_code ignored;
    fs::remove_all(scratch_, ignored);
    if (!is_hung_) {
      end(result);
    }
  }

  void end(const Result<>& result) {
    if (!result && (store() == nullptr || !store()->is_fenced())) {
      trouble_ = result.error().text;
    }
    enter(Phase::ended);
  }

  void enter(Phase phase) {
    phase_ = phase;
    tenancy_.ask_steward(&Steward::hurry);
  }

  Result<> serve_front(const Bulletin& bulletin) {
    const auto journal = make_disk(scratch_ / "journal");
    const auto trace = make_disk(scratch_ / "trace");
    WAYBILL_TRY(journal);
    WAYBILL_TRY(trace);
    storage::MemoryCatalog catalog;
    return serve({**journal, catalog, **trace}, bulletin);
  }

  Result<> serve_journal(const Bulletin& bulletin) {
    WAYBILL_TRY(store_);
    postgres::JournalStore& own = *store();
    WAYBILL_TRY(own.open());
    if (home() == Home::main) {
      return serve({own.journal(), own.catalog(), own.trace()}, bulletin);
    }
    const auto definitions = read_definitions();
    WAYBILL_TRY(definitions);
    const auto catalog = cluster::combine_catalogs(own.catalog(), **definitions);
    return serve({own.journal(), *catalog, own.trace()}, bulletin);
  }

  Result<std::unique_ptr<storage::Catalog>> read_definitions() const {
    postgres::Database database(tenancy_.database, &interruption_);
    while (true) {
      auto catalog = postgres::read_main_catalog(database);
      if (catalog || catalog.error().code != Errc::io || interruption_.wait(retry_pause)) {
        return catalog;
      }
    }
  }

  Result<> serve(Node::Stores stores, const Bulletin& bulletin) {
    const auto opened = Node::open_in_cluster(premises_.folder, stores, configuration_);
    WAYBILL_TRY(opened);
    Node& node = **opened;
    Residence residence(node, configuration_, tenancy_, mailbox_, bulletin);
    residence_ = &residence;
    Result<> result = residence.recover(premises_);
    if (home() == Home::main && premises_.errand) {
      tenancy_.ask_steward([result](Steward& steward) {
        result ? steward.stop() : steward.stop_for(result.error());
      });
    }
    if (result) {
      enter(Phase::running);
      result = residence.run(is_ready_);
    }
    is_ready_ = false;
    node.engine().begin_stop();  // the clients that are cut off now must change nothing
    if (!result) {
      abandon_database();
    }
    if (node.is_hung()) {
      // Its journal must not wait for that worker, as the destructors will.
      abandon_database();
      premises_.has_hung_thread = is_hung_ = true;
      end(result);
    }
    return result;
  }

  Premises& premises_;
  const Tenancy tenancy_;
  const Configuration configuration_;
  const fs::path scratch_;
  const std::shared_ptr<net::Mailbox> mailbox_ = std::make_shared<net::Mailbox>();
  const postgres::Interruption interruption_;
  const Result<std::unique_ptr<postgres::JournalStore>> store_;
  Residence* residence_ = nullptr;  // the engine's; mail is read only while there is one
  std::string trouble_;             // the engine's, until it has ended
  bool is_hung_ = false;            // likewise
  std::atomic<Phase> phase_ = Phase::opening;
  std::atomic<bool> is_ready_ = false;
  bool is_leaving_ = false;
  bool is_dropped_ = false;
  std::thread thread_;
};

}  // namespace

std::shared_ptr<EngineThread> EngineThread::start(Premises& premises, const Tenancy& tenancy,
                                                  std::shared_ptr<const Bulletin> bulletin) {
  const auto lodger = std::make_shared<Lodger>(premises, tenancy);
  lodger->begin(std::move(bulletin));
  return lodger;
}

}  // namespace waybill::cli
