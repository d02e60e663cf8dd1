#include "engine/documents.hpp"

namespace waybill::engine {
namespace {

TableWriter named(const Destination& destination) {
  TableWriter key;
  key.text("vhost", destination.host().name()).text("name", destination.name());
  return key;
}

void restore_exchange(VirtualHost& host, Table key, Table body) {
  host.add_exchange({.name = key.text("name"),
                     .type = body.text("type"),
                     .durable = true,
                     .auto_delete = body.flag("auto_delete"),
                     .internal = body.flag("internal"),
                     .arguments = body["arguments"].table()});
}

void restore_queue(VirtualHost& host, Table key, Table body) {
  host.add_queue(body.integer("id"),
                 {.name = key.text("name"),
                  .durable = true,
                  .auto_delete = body.flag("auto_delete"),
                  .arguments = body["arguments"].table()},
                 nullptr);
}

void restore_binding(VirtualHost& host, Table key, Table /*body*/) {
  const auto kind = key.flag("to_queue") ? Destination::Kind::queue : Destination::Kind::exchange;
  Exchange* source = host.find_exchange(key.text("source"));
  Destination* destination = host.find(kind, key.text("name"));
  if (source != nullptr && destination != nullptr) {
    source->add_binding(*destination, key.text("key"), key["arguments"].table());
  }
}

}  // namespace

Document document_of(const VirtualHost& host) {
  return {"vhost", host.name(), ""};
}

Document document_of(const Exchange& exchange) {
  const ExchangeDeclaration declared = exchange.declaration();
  return {"exchange", named(exchange).bytes(),
          TableWriter()
              .text("type", declared.type)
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
              .flag("auto_delete", declared.auto_delete)
              .table("arguments", declared.arguments)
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

Document queue_counter_document(uint64_t next_id) {
  return {"counter", "queue", TableWriter().integer("next", static_cast<int64_t>(next_id)).bytes()};
}

Result<> restore_topology(storage::Catalog& catalog, Context& context, VirtualHosts& hosts) {
  WAYBILL_TRY(catalog.for_each("counter", [&](Bytes /*key*/, Bytes body) {
    context.next_queue_id = Table(body).integer("next");
    return Result<>();
  }));
  WAYBILL_TRY(catalog.for_each("vhost", [&](Bytes name, Bytes /*body*/) {
    hosts.emplace(name, std::make_unique<VirtualHost>(context, name));
    return Result<>();
  }));
  const auto restore = [&](Bytes kind, void (*add)(VirtualHost&, Table, Table)) {
    return catalog.for_each(kind, [&](Bytes key, Bytes body) {
      if (VirtualHost* host = find_in(hosts, Table(key).text("vhost"))) {
        add(*host, Table(key), Table(body));
      }
      return Result<>();
    });
  };
  WAYBILL_TRY(restore("exchange", restore_exchange));
  WAYBILL_TRY(restore("queue", restore_queue));
  return restore("binding", restore_binding);
}

}  // namespace waybill::engine
