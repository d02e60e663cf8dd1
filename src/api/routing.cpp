// Where a message would go, and through which bindings.
#include "api/call.hpp"
#include "api/handlers.hpp"

namespace waybill::api {
namespace {

using engine::Binding;
using engine::Destination;
using engine::Exchange;

// The exchange's own matcher names only destinations, so each binding is tried in one by itself.
bool takes(const Binding& binding, const engine::Publication& publication) {
  const engine::ExchangeDeclaration declared = binding.source.declaration();
  Binding copy(binding.source, binding.destination, binding.key, Table(binding.arguments));
  const auto matcher =
      engine::make_matcher(engine::routing_type(declared.type, declared.arguments));
  engine::Matches matches;
  matcher->add(copy);
  matcher->match(publication, matches);
  matcher->remove(copy);
  return !matches.empty();
}

// It follows VirtualHost::route(), which has the last word on the queues.
class Walk {
 public:
  Walk(Exchange& first, const engine::Publication& publication)
      : publication_(publication), exchanges_{&first} {
    // NOLINTNEXTLINE(modernize-loop-convert): a visit adds to them
    for (size_t next = 0; next < exchanges_.size(); ++next) {
      visit(*exchanges_[next]);
    }
  }

  json::array steps;

 private:
  void visit(Exchange& source) {
    engine::Matches matches;
    if (source.is_default()) {
      engine::Targets targets;
      source.host().route(source, publication_, targets);
      for (engine::Queue* queue : targets) {
        add("default", source, *queue, queue->name());
      }
      return;
    }
    source.matcher().match(publication_, matches);
    const std::set<const Destination*> reached(matches.begin(), matches.end());
    for (const auto& [key, binding] : source.bindings()) {
      if (reached.contains(&binding->destination) && takes(*binding, publication_)) {
        add("binding", source, binding->destination, binding->key, Table(binding->arguments));
      }
    }
    if (const auto& name = source.alternate(); name && matches.empty()) {
      if (Exchange* alternate = source.host().find_exchange(*name)) {
        add("alternate", source, *alternate);
      }
    }
  }

  void add(Bytes via, const Exchange& source, const Destination& destination, Bytes key = {},
           Table arguments = {}) {
    const bool is_queue = destination.kind() == Destination::Kind::queue;
    steps.push_back({{"via", via},
                     {"source", source.name()},
                     {"destination", destination.name()},
                     {"destination_type", is_queue ? "queue" : "exchange"},
                     {"routing_key", key},
                     {"arguments", to_json(arguments)}});
    Exchange* further = is_queue ? nullptr : source.host().find_exchange(destination.name());
    if (further != nullptr && std::ranges::count(exchanges_, further) == 0) {
      exchanges_.push_back(further);
    }
  }

  const engine::Publication& publication_;
  std::vector<Exchange*> exchanges_;
};

}  // namespace

Result<> probe_routing(const CallRef& call) {
  Exchange* exchange = call->host().find_exchange(call->exchange_parameter("name").value());
  if (exchange == nullptr) {
    return not_found();
  }
  if (exchange->is_bus()) {
    return fail(Errc::malformed, "the bus goes by its routes, which POST /api/route-tests tries");
  }
  Form form(call->body);
  const std::string key = form.name("routing_key", "");
  const std::string headers = form.table("headers");
  WAYBILL_TRY(form.finish(true));
  Properties properties;
  properties.set(Property::headers, headers);
  const std::string encoded = properties.encode();
  engine::Publication publication;
  if (const auto taken = publication.take(
          {.exchange = exchange->name(), .routing_key = key, .properties = encoded});
      !taken) {
    return fault_at("headers", taken.error());
  }

  engine::Targets targets;
  call->host().route(*exchange, publication, targets);
  std::vector<std::string> queues;
  for (const engine::Queue* queue : targets) {
    queues.push_back(queue->name());
  }
  std::ranges::sort(queues);
  json::object answer{{"routed", !queues.empty()}};
  answer["queues"] = to_json(queues);
  answer["steps"] = Walk(*exchange, publication).steps;
  call->respond(200, std::move(answer));
  return {};
}

}  // namespace waybill::api
