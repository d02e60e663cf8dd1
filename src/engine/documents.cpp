#include "engine/documents.hpp"

namespace waybill::engine {
namespace {

TableWriter named(const Destination& destination) {
  TableWriter key;
  key.text("vhost", destination.host().name()).text("name", destination.name());
  return key;
}

HostSettings host_settings(Table body) {
  HostSettings settings{std::string(body.text("description"))};
  for (const Field& tag : body["tags"].array()) {
    settings.tags.emplace_back(tag.value);
  }
  for (const Field& limit : body["limits"].table()) {
    settings.limits.emplace(limit.name, limit.integer().value_or(-1));
  }
  return settings;
}

void apply_policy(VirtualHost& host, Table key, std::optional<Table> body) {
  if (!body) {
    return host.remove_policy(key.text("name"), key.flag("by_operator"));
  }
  host.adopt_policy(std::make_shared<Policy>(
      Policy{std::string(key.text("name")), key.flag("by_operator"),
             Pattern::compile(body->text("pattern")).value_or(Pattern()),
             std::string(body->text("apply_to")), body->integer("priority"),
             std::string((*body)["definition"].value)}));
}

void apply_exchange(VirtualHost& host, Table key, std::optional<Table> body) {
  const Exchange* known = host.find_exchange(key.text("name"));
  if (known != nullptr && body && document_of(*known).body == body->bytes()) {
    return;
  }
  if (known != nullptr) {
    host.remove_exchanges({known->name()});
  }
  if (body) {
    host.add_exchange({.name = key.text("name"),
                       .type = body->text("type"),
                       .durable = !body->flag("transient"),
                       .auto_delete = body->flag("auto_delete"),
                       .internal = body->flag("internal"),
                       .arguments = (*body)["arguments"].table()});
  }
}

void apply_queue(VirtualHost& host, Table key, std::optional<Table> body) {
  const uint64_t id = body ? body->integer("id") : 0;
  if (Queue* known = host.find_queue(key.text("name"))) {
    if (known->id() == id) {
      return;
    }
    known->serves_bus() ? host.close_bus_queue(known->name(), {}) : host.remove(*known, {});
  }
  if (body) {
    host.add_queue(
        id,
        {.name = key.text("name"),
         .durable = !body->flag("transient"),
         .auto_delete = body->flag("auto_delete"),
         .arguments = (*body)["arguments"].table()},
        {static_cast<uint64_t>(body->integer("owner")), static_cast<Home>(body->integer("home"))});
  }
}

void apply_binding(VirtualHost& host, Table key, std::optional<Table> body) {
  const auto kind = key.flag("to_queue") ? Destination::Kind::queue : Destination::Kind::exchange;
  Exchange* source = host.find_exchange(key.text("source"));
  Destination* destination = host.find(kind, key.text("name"));
  if (source == nullptr || destination == nullptr) {
    return;
  }
  Binding* known = source->find_binding(*destination, key.text("key"), key["arguments"].table());
  if (known == nullptr && body) {
    source->add_binding(*destination, key.text("key"), key["arguments"].table());
  } else if (known != nullptr && !body) {
    host.remove_binding(*known);
  }
}

void apply_retry_policy(RetryPolicies& policies, Bytes name, std::optional<Table> body) {
  if (!body) {
    policies.erase(std::string(name));
    return;
  }
  RetryPolicy& policy = policies[std::string(name)];
  policy = {.name = std::string(name),
            .written = std::string(body->text("written")),
            .parks_unreachable = body->flag("parks_unreachable")};
  for (const Field& stage : (*body)["stages"].array()) {
    policy.stages.push_back(
        {stage.table().integer("attempts"), Duration(stage.table().integer("every"))});
  }
}

// In the order in which they need each other.
constexpr std::array<Bytes, 7> topology_kinds{"counter",  "retry-policy", "vhost",  "policy",
                                              "exchange", "queue",        "binding"};

void apply(Bytes kind, Bytes key, std::optional<Table> body, Context& context,
           VirtualHosts& hosts) {
  ++context.topology_version;
  if (kind == "counter") {
    context.next_queue_id = body.value_or(Table()).integer("next");
  } else if (kind == "retry-policy") {
    apply_retry_policy(context.retry_policies, key, body);
  } else if (kind == "vhost" && hosts.contains(key)) {
    hosts.find(key)->second->configure(host_settings(body.value_or(Table())));
  } else if (kind == "vhost") {
    hosts.emplace(
        key, std::make_shared<VirtualHost>(context, key, host_settings(body.value_or(Table()))));
  } else if (VirtualHost* host = find_in(hosts, Table(key).text("vhost"))) {
    (kind == "policy"     ? apply_policy
     : kind == "exchange" ? apply_exchange
     : kind == "queue"    ? apply_queue
                          : apply_binding)(*host, Table(key), body);
  }
}

}  // namespace

Document document_of(const VirtualHost& host) {
  const HostSettings& settings = host.settings();
  ArrayWriter tags;
  for (const std::string& tag : settings.tags) {
    tags.text(tag);
  }
  TableWriter limits;
  for (const auto& [name, value] : settings.limits) {
    limits.integer(name, value);
  }
  return {"vhost", host.name(),
          TableWriter()
              .text("description", settings.description)
              .array("tags", tags.view())
              .table("limits", limits.view())
              .bytes()};
}

Document document_of(const VirtualHost& host, const Policy& policy) {
  return {"policy",
          TableWriter()
              .text("vhost", host.name())
              .text("name", policy.name)
              .flag("by_operator", policy.by_operator)
              .bytes(),
          TableWriter()
              .text("pattern", policy.pattern.text())
              .text("apply_to", policy.apply_to)
              .integer("priority", policy.priority)
              .table("definition", Table(policy.definition))
              .bytes()};
}

Document document_of(const Exchange& exchange) {
  const ExchangeDeclaration declared = exchange.declaration();
  return {"exchange", named(exchange).bytes(),
          TableWriter()
              .text("type", declared.type)
              .flag("transient", !declared.durable)
              .flag("auto_delete", declared.auto_delete)
              .flag("internal", declared.internal)
              .table("arguments", declared.arguments)
              .bytes()};
}

Document document_of(const Queue& queue) {
  const QueueDeclaration declared = queue.declaration();
  return {"queue", named(queue).bytes(),
          TableWriter()
              .integer("id", static_cast<int64_t>(queue.id()))
              .integer("home", std::to_underlying(queue.home()))
              .integer("owner", static_cast<int64_t>(queue.owner_key()))
              .flag("transient", !declared.durable)
              .flag("auto_delete", declared.auto_delete)
              .table("arguments", declared.arguments)
              .bytes()};
}

Document causes_document(const Queue& queue) {
  ArrayWriter causes;
  for (const std::string& cause : queue.causes()) {
    causes.text(cause);
  }
  return {"causes", named(queue).bytes(),
          TableWriter()
              .integer("id", static_cast<int64_t>(queue.id()))
              .array("causes", causes.view())
              .bytes()};
}

Document document_of(const Binding& binding) {
  return {"binding",
          named(binding.destination)
              .flag("to_queue", binding.destination.kind() == Destination::Kind::queue)
              .text("source", binding.source.name())
              .text("key", binding.key)
              .table("arguments", Table(binding.arguments))
              .bytes(),
          ""};
}

Document document_of(const RetryPolicy& policy) {
  ArrayWriter stages;
  for (const auto& [attempts, every] : policy.stages) {
    stages.table(
        TableWriter().integer("attempts", attempts).integer("every", every.count()).view());
  }
  return {"retry-policy", policy.name,
          TableWriter()
              .array("stages", stages.view())
              .text("written", policy.written)
              .flag("parks_unreachable", policy.parks_unreachable)
              .bytes()};
}

Document queue_counter_document(uint64_t next_id) {
  return {"counter", "queue", TableWriter().integer("next", static_cast<int64_t>(next_id)).bytes()};
}

bool is_shared_kind(Bytes kind) {
  return std::ranges::find(topology_kinds, kind) != topology_kinds.end() || kind == "user" ||
         kind == "token";
}

void apply_topology(const Document& document, Context& context, VirtualHosts& hosts) {
  apply(document.kind, document.key,
        document.body ? std::optional(Table(*document.body)) : std::nullopt, context, hosts);
}

void list_topology(const Context& context, const VirtualHosts& hosts, std::vector<Document>& out) {
  out.push_back(queue_counter_document(context.next_queue_id));
  for (const auto& [name, policy] : context.retry_policies) {
    out.push_back(document_of(policy));
  }
  for (const auto& [host_name, host] : hosts) {
    out.push_back(document_of(*host));
    for (const bool by_operator : {false, true}) {
      for (const auto& [name, policy] : host->policies().of(by_operator)) {
        out.push_back(document_of(*host, *policy));
      }
    }
    for (const auto& [name, exchange] : host->exchanges()) {
      if (!exchange->is_bus()) {  // which comes and goes with its queues
        out.push_back(document_of(*exchange));
      }
    }
    for (const auto& [name, queue] : host->queues()) {
      out.push_back(document_of(*queue));
    }
    for (const auto& [name, exchange] : host->exchanges()) {
      for (const auto& [key, binding] : exchange->bindings()) {
        out.push_back(document_of(*binding));
      }
    }
  }
}

Result<> restore_topology(storage::Catalog& catalog, Context& context, VirtualHosts& hosts) {
  for (const Bytes kind : topology_kinds) {
    WAYBILL_TRY(catalog.for_each(kind, [&](Bytes key, Bytes body) {
      apply(kind, key, Table(body), context, hosts);
      return Result<>();
    }));
  }
  return catalog.for_each("causes", [&](Bytes key, Bytes body) {
    const VirtualHost* host = find_in(hosts, Table(key).text("vhost"));
    Queue* queue = host != nullptr ? host->find_queue(Table(key).text("name")) : nullptr;
    if (queue != nullptr && std::cmp_equal(queue->id(), Table(body).integer("id"))) {
      std::vector<std::string> causes;
      for (const Field& cause : Table(body)["causes"].array()) {
        causes.emplace_back(cause.value);
      }
      queue->restore_causes(std::move(causes));
    }
    return Result<>();
  });
}

}  // namespace waybill::engine
