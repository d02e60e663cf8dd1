#include "cli/services.hpp"

#include "alerting/service.hpp"
#include "api/local_call.hpp"
#include "api/schedules.hpp"
#include "bus/calls.hpp"
#include "bus/hooks.hpp"
#include "cli/process.hpp"
#include "cli/restart.hpp"
#include "connectors/connectors.hpp"
#include "console/pages.hpp"
#include "files/service.hpp"
#include "link/enrolments.hpp"
#include "link/file_office.hpp"
#include "link/roster.hpp"
#include "membership/switchboard.hpp"
#include "net/websocket.hpp"
#include "protocols/amqp/server.hpp"
#include "protocols/amqp1/server.hpp"
#include "protocols/stomp/boundary.hpp"
#include "schedules/scheduler.hpp"

namespace waybill::cli {
namespace {

Result<> add_first_definitions(Node& node, const Configuration& configuration) {
  engine::Engine& engine = node.engine();
  std::vector<std::string> new_hosts;
  for (const std::string& name : configuration.virtual_hosts) {
    if (engine.find_host(name) == nullptr) {
      new_hosts.push_back(engine.add_host(name).name());
    }
  }
  if (engine.users().all().empty()) {
    WAYBILL_TRY(node.give_password(first_user));
    new_hosts = keys_of(engine.hosts());
  }
  if (const auto administrator = engine.users().find(first_user);
      administrator && !new_hosts.empty()) {
    for (const std::string& host : new_hosts) {
      administrator->grant({host, std::nullopt}, {".*", ".*", ".*"});
    }
    engine.users().save(*administrator);
  }
  return engine.context().store.journal().flush_here();
}

net::websocket::Server websocket_for(const Configuration& configuration,
                                     const Listeners::Factories& factories) {
  // With room for headers, so that a body just over the limit gets its own protocol's error.
  return {{.allowed_origins = configuration.allowed_origins,
           .max_message_size = configuration.engine.max_message_size + mib},
          {{{"v12.stomp", "v11.stomp", "v10.stomp"}, factories.stomp, stomp::first_frame_size},
           {{"mqtt", "mqttv3.1", "mqttv3.1.1"}, factories.mqtt}}};
}

api::NodeFacts facts_of(const Listeners& listeners, const Configuration& configuration,
                        const storage::DataFolder& folder) {
  const std::string& name = configuration.cluster.node;
  std::error_code unknown;
  const uint64_t disk_size = std::filesystem::space(folder.path(), unknown).capacity;
  api::NodeFacts facts{.name = name.empty() ? node_name() : name,
                       .certificate_expiry = [&] { return listeners.certificate_expiry(); },
                       .usage = measure_process,
                       .disk_size = unknown ? 0 : disk_size,
                       .restart = ask_for_restart};
  for (const Listeners::Open& listener : listeners.list()) {
    facts.listeners.push_back({std::string(listener.protocol), listener.address});
    if (listener.is_http()) {
      facts.listeners.push_back({listener.protocol + "/web-stomp", listener.address});
      facts.listeners.push_back({listener.protocol + "/web-mqtt", listener.address});
    }
  }
  return facts;
}

std::string own_origin(const Listeners& listeners) {
  for (const Listeners::Open& listener : listeners.list()) {
    if (listener.is_http()) {
      const net::Address& at = listener.address;
      const bool is_everywhere = at.host == "0.0.0.0" || at.host == "::";
      return fmt::format("{}://{}", listener.protocol,
                         is_everywhere ? fmt::format("{}:{}", host_name(), at.port) : at.text());
    }
  }
  return "http://" + host_name();
}

// What every engine has.
class Basics : public Services {
 public:
  Basics(Node& node, const Configuration& configuration)
      : node_(node),
        configuration_(configuration),
        amqp_{node.engine(), configuration.amqp},
        amqp1_{node.engine(), {configuration.amqp.heartbeat, configuration.amqp.handshake_timeout}},
        stomp_(node.engine(), configuration.stomp),
        openwire_(node.engine(), configuration.openwire),
        desk_(node.engine()) {
    factories_.amqp = [this](net::Stream& stream) {
      return amqp1_.accept(stream, amqp_.accept(stream));
    };
    factories_.stomp = [this](net::Stream& stream) { return stomp_.accept(stream); };
    factories_.openwire = [this](net::Stream& stream) { return openwire_.accept(stream); };
  }

  const Listeners::Factories& factories() const override { return factories_; }

 protected:
  Result<> recover_engine(bool dev) {
    const std::string& name = configuration_.cluster.node;
    engine::Engine& engine = node_.engine();
    node_.tracer().start_log(configuration_.trace.log,
                             {name.empty() ? host_name() : name, engine.id()});
    WAYBILL_TRY(engine.recover());
    if (!engine.context().is_follower()) {
      WAYBILL_TRY(add_first_definitions(node_, configuration_));
    }
    if (dev) {
      engine.logins().add_temporary("guest", "guest");
    }
    return {};
  }

  Node& node_;
  const Configuration& configuration_;
  amqp::Server amqp_;
  amqp1::Server amqp1_;
  stomp::Server stomp_;
  openwire::Server openwire_;
  bus::Desk desk_;
  Listeners::Factories factories_;
};

// A cluster's front, or one of its journals other than the main one.
class Follower final : public Basics {
 public:
  using Basics::Basics;
  ~Follower() override { node_.loop().shut_down(); }

  Result<> recover(bool dev) override {
    WAYBILL_TRY(recover_engine(dev));
    if (node_.engine().context().home() == engine::Home::none) {
      stomp_.start();
    }
    return {};
  }
  void introduce(const Listeners& listeners) override {
    api_.node = facts_of(listeners, configuration_, node_.folder());
  }
  bool end_turn() override {
    desk_.end_turn();
    return false;
  }
  api::Server& api() override { return api_; }

 private:
  api::Server api_{node_.environment(), desk_, node_.tracer()};
};

// A single node, or a cluster's main engine.
class Hub final : public Basics {
 public:
  using Basics::Basics;
  ~Hub() override { node_.loop().shut_down(); }

  Result<> recover(bool dev) override {
    api_.files = &files_;
    WAYBILL_TRY(bus_.restore());
    WAYBILL_TRY(api_.restore());
    WAYBILL_TRY(recover_engine(dev));
    stations_.emplace(bus_, node_.tracer());
    enrolments_.emplace(*stations_);
    api_.roster = &roster_.emplace(*stations_);
    file_office_.emplace(*stations_, files_.depot(), node_.folder().path(), configuration_.files);
    WAYBILL_TRY(roster_->restore(node_.environment().catalog));
    api_.scheduler = &scheduler_.emplace(duties());
    api_.alerting = &alerting_.emplace(bus_, *roster_, api::gateway_to(api_),
                                       [this] { return std::string(api_.cluster_name()); });
    WAYBILL_TRY(alerting_->restore(node_.environment().catalog));
    bus_.start();
    stomp_.start();
    mqtt_.start();
    factories_.mqtt = [this](net::Stream& stream) { return mqtt_.accept(stream); };
    factories_.http = net::serve_http(node_.loop().clock(), configuration_.http,
                                      [this](const auto& call) { handle(call); });
    websocket_.emplace(websocket_for(configuration_, factories_));
    return {};
  }

  void introduce(const Listeners& listeners) override {
    api_.node = facts_of(listeners, configuration_, node_.folder());
    files_.start(own_origin(listeners));
  }

  bool end_turn() override {
    desk_.end_turn();
    const bool has_posted = bus_.end_turn();
    const bool has_fed = connectors_.end_turn();
    enrolments_->end_turn();
    stations_->end_turn();
    file_office_->end_turn();
    alerting_->end_turn();
    return calls_.end_turn() || has_posted || has_fed;
  }

  api::Server& api() override { return api_; }

 private:
  schedules::Duties duties() {
    backup::Source source{
        files_.depot(), node_.folder().path(), {}, configuration_.cluster.database};
    if (Node::LocalStores* stores = node_.local_stores()) {
      source.local.emplace(stores->journal, stores->catalog, stores->trace.value());
    }
    return {std::move(source), configuration_.backups_folder, files_.expiry(),
            [this](auto reply) { api::expire_journeys(api_, std::move(reply)); }};
  }

  void handle(const std::shared_ptr<net::HttpCall>& call) {
    const net::HttpRequest& request = call->request();
    if (request.path.size() == 1 && request.path.front() == "ws") {
      websocket_->handle(*call);
    } else if (membership::is_readiness_check(request)) {
      call->respond(membership::readiness_answer({}));
    } else if (bus::Hooks::is_for_a_hook(request)) {
      hooks_.handle(call);
    } else if (link::Enrolments::is_for_an_adapter(request)) {
      enrolments_->handle(call);
    } else if (files::Service::is_for_files(request)) {
      files_.handle(call);
    } else if (bus::Calls::is_for_the_bus(request)) {
      calls_.handle(call);
    } else if (console::is_for_the_console(request)) {
      console::serve(*call, alerting_->has_mini_app());
    } else {
      api_.handle(call);
    }
  }

  mqtt::Server mqtt_{node_.engine(), configuration_.mqtt};
  bus::Bus bus_{node_.environment(), node_.loop(), desk_, configuration_.bus};
  connectors::Connectors connectors_{bus_, configuration_.connectors};
  bus::Calls calls_{bus_};
  bus::Hooks hooks_{bus_};
  files::Service files_{bus_, node_.folder().path(), configuration_.files};
  api::Server api_{node_.environment(), bus_, node_.tracer()};
  // These are made after recovery.
  std::optional<link::Stations> stations_;
  std::optional<link::Enrolments> enrolments_;
  std::optional<link::Roster> roster_;
  std::optional<link::FileOffice> file_office_;
  std::optional<schedules::Scheduler> scheduler_;
  std::optional<alerting::Service> alerting_;
  std::optional<net::websocket::Server> websocket_;
};

}  // namespace

std::unique_ptr<Services> Services::make(Node& node, const Configuration& configuration) {
  if (node.engine().context().is_follower()) {
    return std::make_unique<Follower>(node, configuration);
  }
  return std::make_unique<Hub>(node, configuration);
}

}  // namespace waybill::cli
