// Connections, channels and consumers. Without the monitoring role, a caller sees its own.
#include "api/handlers.hpp"
#include "api/surveys.hpp"
#include "engine/session.hpp"

namespace waybill::api {
namespace {

using engine::Client;
using engine::ConnectionDetails;
using engine::Session;

ConnectionDetails details_of(const Client& client) {
  return client.connection().details();
}

std::string name_of(const Session& session, const ConnectionDetails& connection) {
  return fmt::format("{} ({})", connection.name, session.details().number);
}

std::unexpected<Error> not_the_callers() {
  return fail(Errc::access_refused, "User not authorised to access object");
}

// Those that the path's parameters pick.
Result<std::vector<Client*>> select_clients(const Call& call) {
  const auto name = call.parameter("name");
  const auto user = call.parameter("user");
  if (user && user != call.user().name && !call.user().has_role(engine::Role::monitoring)) {
    return not_the_callers();
  }
  std::vector<Client*> clients;
  for (const auto& [id, client] : call.engine().context().clients) {
    if (name && client->connection().is_listed() && details_of(*client).name == name) {
      return call.may_see(*client) ? Result<std::vector<Client*>>(std::vector{client})
                                   : not_the_callers();
    }
    const std::string& host = client->host().name();
    if (!name && call.may_see(*client) &&
        user.value_or(client->user_name()) == client->user_name() &&
        call.parameter("vhost").value_or(host) == host) {
      clients.push_back(client);
    }
  }
  return name ? not_found() : Result<std::vector<Client*>>(clients);
}

void describe(View& view, Client& client, const Call& call) {
  const ConnectionDetails details = details_of(client);
  view.set_all({{"name", details.name},
                {"node", call.server().node.name},
                {"type", "network"},
                {"protocol", details.protocol},
                {"state", client.is_blocked() ? "blocked" : "running"},
                {"user", client.user_name()},
                {"vhost", client.host().name()},
                {"peer_host", details.peer_host},
                {"peer_port", details.peer_port},
                {"host", details.host},
                {"port", details.port},
                {"ssl", !details.tls_protocol.empty()},
                {"ssl_protocol", text_or_null(details.tls_protocol)},
                {"ssl_cipher", text_or_null(details.tls_cipher)},
                {"peer_cert_subject", text_or_null(details.peer_subject)},
                {"auth_mechanism", details.mechanism},
                {"channels", client.sessions().size()},
                {"channel_max", details.channel_max},
                {"frame_max", details.frame_max},
                {"timeout", details.heartbeat.count()},
                {"connected_at", milliseconds_of(client.connected_at())}});
  view.set("client_properties", to_json(details.client_properties));
  if (const auto given = details.client_properties.find("connection_name")) {
    view.set("user_provided_name", given->value);
  }
  client.connection().count_bytes(client.meter);
  view.set_bytes(client.meter);
}

void describe(View& view, const Session& session, const Call& call) {
  const Client& client = session.client();
  const ConnectionDetails connection = details_of(client);
  const Session::Details details = session.details();
  const engine::Transaction* transaction = session.transaction();
  view.set_all(
      {{"name", name_of(session, connection)},
       {"number", details.number},
       {"node", call.server().node.name},
       {"state", "running"},
       {"user", client.user_name()},
       {"vhost", client.host().name()},
       {"confirm", details.confirms},
       {"transactional", transaction != nullptr},
       {"consumer_count", session.consumers().size()},
       {"prefetch_count", details.consumer_prefetch},
       {"global_prefetch_count", session.prefetch()},
       {"messages_unacknowledged", session.unacknowledged()},
       {"messages_unconfirmed", details.unconfirmed},
       {"messages_uncommitted", transaction != nullptr ? transaction->publishes.size() : 0},
       {"acks_uncommitted", transaction != nullptr ? transaction->settlements.size() : 0},
       {"connection_details",
        {{"name", connection.name},
         {"peer_host", connection.peer_host},
         {"peer_port", connection.peer_port}}}});
  view.set_message_stats(session.meter);
}

// A row that finds its channel again when its turn comes.
Row session_row(const Session& session, const Call& call,
                std::function<bool(View&, const Session&)> fill) {
  return {name_of(session, details_of(session.client())),
          [&call, id = session.client().id(), number = session.details().number,
           fill = std::move(fill)](View& view) {
            const Client* client = find_in(call.engine().context().clients, id);
            if (client == nullptr) {
              return false;
            }
            const auto found = std::ranges::find_if(client->sessions(), [&](const Session& each) {
              return each.details().number == number;
            });
            return found != client->sessions().end() && fill(view, *found);
          }};
}

std::string rank_of(const Client& client) {
  return fmt::format("{:016x}", milliseconds_of(client.connected_at()));
}

json::object describe_consumer(const engine::Consumer& consumer, const Call& call) {
  const Session& session = *consumer.session;
  const ConnectionDetails connection = details_of(session.client());
  const bool active = consumer.queue->is_remote() || consumer.queue->is_active(consumer);
  const Bytes status = consumer.queue->settings().single_active_consumer ? "single_active" : "up";
  return {{"consumer_tag", consumer.tag},
          {"queue", {{"name", consumer.queue->name()}, {"vhost", consumer.queue->host().name()}}},
          {"ack_required", consumer.acknowledges},
          {"exclusive", consumer.exclusive},
          {"prefetch_count", consumer.prefetch},
          {"messages_examined", consumer.examined},
          {"active", active},
          {"activity_status", active ? status : "waiting"},
          {"arguments", to_json(Table(consumer.arguments))},
          {"channel_details",
           {{"name", name_of(session, connection)},
            {"number", session.details().number},
            {"node", call.server().node.name},
            {"user", session.client().user_name()},
            {"connection_name", connection.name},
            {"peer_host", connection.peer_host},
            {"peer_port", connection.peer_port}}}};
}

// It is the same for a consumer and the one that stands in for it at its queue's home.
std::string key_of(const engine::Consumer& consumer) {
  return fmt::format("{} {} {}", consumer.session->client().key(), consumer.queue->id(),
                     consumer.tag);
}

void add_consumers(json::object& survey, const engine::Queue& queue, const Call& call) {
  for (const engine::Consumer& consumer : queue.consumers()) {
    if (const Client& client = consumer.session->client(); client.key() == client.id()) {
      json::object described = describe_consumer(consumer, call);
      described["key"] = key_of(consumer);
      survey["consumers"].as_array().push_back(std::move(described));
    } else if (!queue.is_active(consumer)) {
      survey["waiting"].as_object()[key_of(consumer)] = true;
    }
  }
}

std::vector<Row> rows_of_surveyed(const json::object& survey) {
  std::vector<Row> rows;
  for (json::value& consumer : consumers_in(survey)) {
    const json::object described = std::move(consumer.as_object());
    const json::object& queue = object_in(described, "queue");
    Row& row = rows.emplace_back(row_of(described));
    row.name = text_at(described, "consumer_tag");
    row.aliases = {std::string(text_at(queue, "name")),
                   std::string(text_at(object_in(described, "channel_details"), "user"))};
    row.order = api::order_of(text_at(queue, "vhost"), text_at(queue, "name"));
  }
  std::ranges::stable_sort(rows, {}, &Row::order);
  return rows;
}

}  // namespace

json::object survey_consumers(Call& call) {
  json::object survey{{"consumers", json::array()}, {"waiting", json::object()}};
  if (const auto name = call.parameter("name")) {
    if (const engine::Queue* queue = call.host().find_queue(*name)) {
      add_consumers(survey, *queue, call);
    }
    return survey;
  }
  for (const engine::VirtualHost* host : call.visible_hosts()) {
    for (const auto& [name, queue] : host->queues()) {
      if (!is_hidden(*queue)) {
        add_consumers(survey, *queue, call);
      }
    }
  }
  return survey;
}

json::array consumers_in(const json::object& survey) {
  json::array consumers = array_in(survey, "consumers");
  for (json::value& consumer : consumers) {
    json::object& described = consumer.as_object();
    if (object_in(survey, "waiting").contains(text_at(described, "key"))) {
      described["active"] = false;
      described["activity_status"] = "waiting";
    }
    described.erase("key");
  }
  return consumers;
}

Result<> list_connections(const CallRef& call) {
  const auto clients = select_clients(*call);
  WAYBILL_TRY(clients);
  std::vector<Row> rows;
  for (const Client* client : *clients) {
    const ConnectionDetails details = details_of(*client);
    rows.push_back({details.name, [&call = *call, id = client->id()](View& view) {
                      Client* still = find_in(call.engine().context().clients, id);
                      if (still != nullptr) {
                        describe(view, *still, call);
                      }
                      return still != nullptr;
                    }});
    rows.back().aliases = {std::string(client->user_name()),
                           std::string(details.client_properties.text("connection_name"))};
    rows.back().order = rank_of(*client);
  }
  return respond_with_list(call, std::move(rows));
}

Result<> show_connection(const CallRef& call) {
  const auto clients = select_clients(*call);
  WAYBILL_TRY(clients);
  return respond_with_one(call, [&](View& view) { describe(view, *clients->front(), *call); });
}

Result<> close_connections(const CallRef& call) {
  const auto clients = select_clients(*call);
  WAYBILL_TRY(clients);
  const auto is_foreign = [&](const Client* client) {
    return client->user_name() != call->user().name;
  };
  if (!call->user().has_role(engine::Role::administrator) &&
      (std::ranges::any_of(*clients, is_foreign) ||
       call->parameter("user").value_or(call->user().name) != call->user().name)) {
    return not_the_callers();
  }
  const Bytes reason = call->request().header("X-Reason").value_or("Closed via management plugin");
  for (Client* client : *clients) {
    client->connection().expel({Errc::forced, std::string(reason)});
  }
  clients->empty() ? call->respond(204, {}) : call->commit(204);
  return {};
}

Result<> list_channels(const CallRef& call) {
  const auto clients = select_clients(*call);
  WAYBILL_TRY(clients);
  std::vector<Row> rows;
  for (const Client* client : *clients) {
    for (const Session& session : client->sessions()) {
      rows.push_back(session_row(session, *call, [&call = *call](View& view, const Session& still) {
        describe(view, still, call);
        return true;
      }));
      rows.back().order = rank_of(*client);
    }
  }
  return respond_with_list(call, std::move(rows));
}

Result<> show_channel(const CallRef& call) {
  for (const auto& [id, client] : call->engine().context().clients) {
    const ConnectionDetails connection = details_of(*client);
    for (const Session& session : client->sessions()) {
      if (name_of(session, connection) != call->parameter("channel")) {
        continue;
      }
      if (!call->may_see(*client)) {
        return not_the_callers();
      }
      return respond_with_one(call, [&](View& view) {
        describe(view, session, *call);
        json::array consumers;
        for (const engine::Consumer* consumer : sorted_values(session.consumers())) {
          consumers.push_back(describe_consumer(*consumer, *call));
        }
        view.set("consumer_details", std::move(consumers));
      });
    }
  }
  return not_found();
}

Result<> list_consumers(const CallRef& call) {
  if (call->survey) {
    return respond_with_list(call, rows_of_surveyed(*call->survey));
  }
  std::vector<Row> rows;
  for (const engine::VirtualHost* host : call->visible_hosts()) {
    for (const engine::Queue* queue : sorted_values(host->queues())) {
      for (const engine::Consumer& consumer : queue->consumers()) {
        if (is_hidden(*queue)) {
          continue;
        }
        rows.push_back(
            session_row(*consumer.session, *call,
                        [&call = *call, tag = consumer.tag](View& view, const Session& still) {
                          const engine::Consumer* found = still.find_consumer(tag);
                          if (found != nullptr) {
                            view.set_all(describe_consumer(*found, call));
                          }
                          return found != nullptr;
                        }));
        rows.back().name = consumer.tag;
        rows.back().aliases = {queue->name(), std::string(consumer.session->client().user_name())};
      }
    }
  }
  return respond_with_list(call, std::move(rows));
}

}  // namespace waybill::api
