// The publishes of a session that another engine of the cluster must decide on.
#include "engine/delay.hpp"
#include "engine/session.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {

// None if it only has to be put into its queues.
Home Session::engine_to_decide(const Publication& publication) const {
  const Table headers = publication.properties().headers();
  const bool is_screened =
      route_.through->is_bus() || route_.deduplicate != Deduplicate::no ||
      (publication.has_instructions() &&
       (headers.find(instruction::duplicate_id) || headers.find(instruction::deduplication)));
  if (is_screened) {
    return Home::main;
  }
  const auto refusing = std::ranges::find_if(route_.targets, [](const Queue* queue) {
    return queue->settings().overflow != Overflow::drop_head;
  });
  return refusing != route_.targets.end() ? (*refusing)->home() : Home::none;
}

// Nothing if this engine is to publish it.
Result<std::optional<Published>> Session::publish_elsewhere(Publication& publication,
                                                            bool mandatory) {
  ClusterPort& cluster = *context_.cluster;
  if (transaction_ && context_.home() == Home::none) {
    WAYBILL_TRY(due_time(publication, context_.clock.now()));
    const Home deciding = engine_to_decide(publication);
    Home& via = transaction_->via;
    if (deciding == Home::main || (via == Home::none && route_.targets.empty())) {
      via = Home::main;
    } else if (via == Home::none) {
      via = deciding != Home::none ? deciding : route_.targets.front()->home();
    }
    meter.add(Count::publish);
    WAYBILL_TRY(keep_for_commit(publication, mandatory, {}));
    return Published();
  }
  if (transaction_) {
    return std::nullopt;
  }
  Home via = cluster.publishing_via(client_);
  via = via != Home::none ? via : engine_to_decide(publication);
  if (via == context_.home() || (via != Home::none && !client_.connection().repeats_publishes())) {
    via = Home::none;
  }
  auto published = cluster.publish(*this, publication, via);
  if (!published && published.error().code == Errc::pending) {
    return Published{.waits = true};
  }
  if (published && *published) {
    meter.add(Count::publish);
    if (mandatory && !(*published)->routed) {
      outlet_.return_unroutable(publication.message());
    }
  }
  return published;
}

// The answer comes once the publishes are on disk, so no acknowledgement can outlive them.
Result<bool> Session::commit_elsewhere(std::vector<Published>* each) {
  auto placed = context_.cluster->commit(*this, *transaction_, transaction_->via);
  WAYBILL_TRY(placed);
  const Transaction committed = std::exchange(*transaction_, {});
  for (size_t number = 0; number < std::min(placed->size(), committed.publishes.size()); ++number) {
    if (committed.publishes[number].mandatory && !(*placed)[number].routed) {
      outlet_.return_unroutable(Message::decode(committed.publishes[number].message));
    }
  }
  if (each != nullptr) {
    *each = std::move(*placed);
  }
  return settle_committed(committed);
}

}  // namespace waybill::engine
