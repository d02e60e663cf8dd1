// What a session publishes, at once or in a transaction.
#include "engine/delay.hpp"
#include "engine/remains.hpp"
#include "engine/session.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {
namespace {

// Deliveries wait for the end of a burst of publishes, but not for one so large that its entries
// would have to be paged out.
constexpr size_t most_enqueued_before_run = 65536;

std::unexpected<Error> not_transactional() {
  return fail(Errc::precondition_failed, "channel is not transactional");
}

void report_storm(Context& context, Bytes sender, bool is_refused) {
  if (context.bus != nullptr) {
    context.bus->storm(sender, is_refused);
  }
}

// JMS allows no hyphen in a property's name.
void hyphenate_envelope(Publication& publication, Bytes prefix) {
  Properties properties = publication.properties();
  const auto is_respelled = [&](const Field& header) {
    return !header.name.starts_with(prefix) && envelope::field_of(header.name, prefix);
  };
  if (std::ranges::none_of(properties.headers(), is_respelled)) {
    return;
  }
  TableWriter headers;
  for (const Field& header : properties.headers()) {
    const std::string name =
        is_respelled(header) ? std::string(prefix) + envelope::field_of(header.name, prefix).value()
                             : std::string(header.name);
    headers.add({name, header.type, header.value});
  }
  properties.set(Property::headers, headers.bytes());
  publication.replace_properties(properties);
}

}  // namespace

Result<> Session::enter_exchange(Bytes name) {
  WAYBILL_TRY(client_.check(Right::write, Destination::Kind::exchange, name));
  const auto found = client_.host().exchange(name);
  WAYBILL_TRY(found);
  Exchange& exchange = **found;
  if (exchange.is_internal() && !exchange.is_bus()) {
    return fail(Errc::access_refused, "cannot publish to internal {}", exchange.describe());
  }
  route_.topology_version = context_.topology_version;
  route_.exchange = name;
  route_.through = &exchange;
  route_.checks_keys = exchange.is_default() ||
                       (exchange.is_topic() && client_.user().find_key_grant(exchange) != nullptr);
  return {};
}

Result<> Session::check_keys(const Publication& publication) const {
  if (route_.through->is_default()) {
    const Queue* named = client_.host().find_queue(publication.message().routing_key);
    if (named != nullptr && named->serves_bus()) {
      return fail(Errc::access_refused, "only the bus writes to {}; publish to the exchange '{}'",
                  named->describe(), bus_exchange);
    }
    return {};
  }
  // Keys in CC and BCC too, or they would be a way round.
  Result<> allowed;
  publication.for_each_key([&](Bytes key) {
    allowed = allowed ? client_.user().check_key(Right::write, *route_.through, key) : allowed;
  });
  return allowed;
}

Result<> Session::route(Publication& publication) {
  const Message& message = publication.message();
  const bool is_entered = route_.topology_version == context_.topology_version &&
                          same_bytes(route_.exchange, message.exchange);
  if (is_entered && route_.is_by_key && same_bytes(route_.key, message.routing_key) &&
      !publication.has_more_keys()) [[likely]] {
    return {};
  }
  route_.is_by_key = false;
  if (!is_entered) {
    WAYBILL_TRY(enter_exchange(message.exchange));
  }
  if (route_.through->is_bus()) {
    return route_on_bus(publication);
  }
  if (route_.checks_keys) {
    WAYBILL_TRY(check_keys(publication));
  }
  publication.client_key = client_.key();
  publication.client_name = client_.name();
  route_.system = {};
  route_.targets.clear();
  route_.is_by_key = client_.host().route(*route_.through, publication, route_.targets);
  route_.key = message.routing_key;
  route_.number = context_.routing_stamp;
  route_.deduplicate = route_.through->deduplicate();
  if (context_.has_deduplicating_queues) [[unlikely]] {
    for (const Queue* queue : route_.targets) {
      route_.deduplicate = std::max(route_.deduplicate, queue->settings().deduplicate);
    }
  }
  return {};
}

Result<> Session::route_on_bus(Publication& publication) {
  route_.topology_version = 0;  // its user may cease to be a system's
  route_.number = 0;
  route_.targets.clear();
  if (context_.is_follower()) {
    return {};
  }
  hyphenate_envelope(publication, context_.settings.envelope_prefix);
  const auto system = context_.bus->take_in(client_.user(), publication, route_.targets);
  WAYBILL_TRY(system);
  route_.system = *system;
  route_.deduplicate = std::max(system->deduplicate, route_.through->deduplicate());
  for (const Queue* queue : route_.targets) {
    route_.deduplicate = std::max(route_.deduplicate, queue->settings().deduplicate);
  }
  return {};
}

Result<Session::Published> Session::publish(Publication& publication, bool mandatory) {
  if (context_.enqueued_since_run > most_enqueued_before_run) [[unlikely]] {
    context_.run_queues();
  }
  // An operator's tools and a protocol's own errors have no other place for the catalogue's code.
  const auto with_code = [&](Error error) {
    if (error.catalogued != ErrorCode::none && !publication.is_first_hop) {
      error.text = fmt::format("{}: {}", name_of(error.catalogued), error.text);
    }
    return std::unexpected(std::move(error));
  };
  // What another engine has done with it already stands, however it would be routed by now.
  const bool is_repeat =
      client_.attachment && context_.cluster->publishing_via(client_) != Home::none;
  if (auto routed = is_repeat ? Result<>() : route(publication); !routed) [[unlikely]] {
    return with_code(std::move(routed.error()));
  }
  if (publication.properties().has(Property::user_id) && !is_repeat) [[unlikely]] {
    WAYBILL_TRY(client_.user().check_claimed_name(publication.properties()));
  }
  if (context_.cluster != nullptr) [[unlikely]] {
    auto published = publish_elsewhere(publication, mandatory);
    WAYBILL_TRY(published);
    if (*published) {
      return **published;
    }
  }
  if (publication.has_instructions() || route_.deduplicate != Deduplicate::no || transaction_)
      [[unlikely]] {
    auto published = publish_with_care(publication, mandatory);
    return published || route_.system.address.empty() ? published : with_code(published.error());
  }
  count_publish(mandatory);
  const Placement placement = place_routed(publication, route_.targets, mandatory,
                                           {.route = route_.number}, route_.system.address);
  return Published{.routed = !route_.targets.empty(),
                   .refused = placement.refused,
                   .journaled = placement.journaled || placement.homes != 0,
                   .id = placement.id};
}

void Session::count_publish(bool mandatory) {
  count(Count::publish, &route_.through->meter);
  if (route_.targets.empty()) [[unlikely]] {
    count(mandatory ? Count::return_unroutable : Count::drop_unroutable, nullptr);
  } else {
    route_.through->meter.add(Count::publish_out);
  }
}

Result<Session::Published> Session::publish_with_care(Publication& publication, bool mandatory) {
  const auto due = due_time(publication, context_.clock.now());
  WAYBILL_TRY(due);
  Screening::Sender sender{client_.host().name(), client_.user_name()};
  const Bytes source = route_.system.address;
  if (!source.empty()) {
    sender = {.user = source, .is_system = true, .gave_id = route_.system.gave_id};
  } else if (!route_.is_by_key) {  // its address alone does not say where it goes
    for (const Queue* queue : route_.targets) {
      sender.recipients += storage::checksum(queue->name());
    }
  }
  auto screening = Screening::begin(context_.duplicates, publication, sender, route_.deduplicate);
  WAYBILL_TRY(screening);
  if (!screening_) {
    screening_ = std::make_unique<Screening>();
  }
  *screening_ = *screening;
  // What it repeats may have been purged a moment ago.
  if (!screening->is_ready() ||
      (Remains::concern_filter(context_) && screening->judge(false) != nullptr)) {
    context_.screened_clients.push_back(client_.id());
    return Published{.waits = true};
  }
  if (auto allowed = screening->check_rate(); !allowed) {
    report_storm(context_, sender.user, true);
    return std::unexpected(std::move(allowed.error()));
  }
  count_publish(mandatory);
  if (*due > context_.clock.now() && route_.through->is_for_delays()) {
    negate_delay(publication);
  }
  if (publication.has_instructions()) {
    remove_scheduled_delay(publication);
  }
  const bool for_all = screening->is_for_all() || !source.empty() ||
                       route_.through->deduplicate() != Deduplicate::no;
  Admission admission{*due, std::move(*screening), for_all, std::string(source)};
  if (!transaction_) {
    return admit(publication, route_.targets, mandatory, admission);
  }
  WAYBILL_TRY(admission.screening.judge(false));
  WAYBILL_TRY(keep_for_commit(publication, mandatory, std::move(admission)));
  return Published();
}

Result<Session::Published> Session::admit(Publication& publication, Targets targets, bool mandatory,
                                          const Admission& admission) {
  const bool lasting =
      publication.properties().persistent() && std::ranges::any_of(targets, &Queue::is_stored);
  const auto original = targets.empty() ? nullptr : admission.screening.judge(lasting);
  WAYBILL_TRY(original);
  const auto asks = [&](const Queue* queue) {
    return admission.screens_all_queues || queue->settings().deduplicate != Deduplicate::no;
  };
  Published published{.routed = !targets.empty()};
  const std::string keys = *original == nullptr ? admission.screening.keys() : "";
  if (*original != nullptr) {
    const DuplicateFilter::Sighting& first = **original;
    published.journaled = first.lasting;
    published.duplicate = true;
    if (context_.duplicates.note_copy(first)) {
      report_storm(context_, admission.source.empty() ? client_.user_name() : admission.source,
                   false);
    }
    context_.events.record({.kind = EventKind::duplicate,
                            .lasting = published.journaled,
                            .id = first.origin,
                            .user = client_.user_name(),
                            .message = &publication.message()});
    const auto skipped = std::ranges::remove_if(targets, asks);
    targets.erase(skipped.begin(), skipped.end());
    if (targets.empty()) {
      return published;
    }
  } else if (!keys.empty()) {
    publication.annotate(annotation::filter_keys, keys);
    for (Queue* queue : targets) {
      if (asks(queue)) {
        queue->note_filtered();
      }
    }
  }
  const Placement placement =
      place_routed(publication, targets, mandatory, {.due = admission.due}, admission.source);
  if (!keys.empty() && placement.accepted && !placement.refused) {  // else it will be sent again
    admission.screening.remember(placement.id, placement.journaled);
  }
  published.id = placement.id;
  published.refused = placement.refused;
  published.journaled |= placement.journaled || placement.homes != 0;
  return published;
}

Placement Session::place_routed(const Publication& publication, const Targets& targets,
                                bool mandatory, Placing&& terms, Bytes source) {
  terms.host = client_.host().name();
  const Placement placement =
      place(context_, publication, targets,
            {.kind = EventKind::arrived, .user = client_.user_name(), .source = source},
            std::move(terms));
  if (!source.empty() && placement.accepted && publication.message().routing_key == command_type)
      [[unlikely]] {
    context_.bus->command_stored(client_.user_name(), publication);
  }
  if (placement.homes != 0) [[unlikely]] {
    context_.cluster->await_arrival(client_, placement.homes);
  }
  if (mandatory && targets.empty()) [[unlikely]] {
    outlet_.return_unroutable(publication.message());
  }
  if (placement.lagging != nullptr) [[unlikely]] {
    client_.note_lag(*placement.lagging);
  }
  return placement;
}

void Session::start_transactions(bool is_whole) {
  commits_whole_ = is_whole;
  if (!transaction_) {
    transaction_ = std::make_unique<Transaction>();
  }
}

Result<> Session::keep_for_commit(const Publication& publication, bool mandatory,
                                  Admission admission) {
  Transaction::Publish publish{publication.message().encode(), {}, mandatory, std::move(admission)};
  transaction_->bytes += sizeof publish + publish.message.size();
  for (const Queue* queue : route_.targets) {
    publish.queues.push_back(queue->name());
    transaction_->bytes += sizeof(std::string) + queue->name().size();
  }
  if (transaction_->bytes > context_.settings.max_transaction_size) {
    return fail(Errc::precondition_failed, "transaction is larger than configured max size {}",
                context_.settings.max_transaction_size);
  }
  transaction_->publishes.push_back(std::move(publish));
  return {};
}

bool Session::has_room_for_commit() const {
  std::map<const Queue*, storage::Tally> added;
  for (const Transaction::Publish& publish : transaction_->publishes) {
    for (const std::string& name : publish.queues) {
      const Queue* queue = client_.host().find_queue(name);
      if (queue != nullptr && queue->settings().overflow != Overflow::drop_head) {
        ++added[queue].count;
        added[queue].body_bytes += Message::decode(publish.message).body.size();
      }
    }
  }
  return std::ranges::all_of(added, [](const auto& item) {
    const auto& [queue, more] = item;
    return queue->size() + more.count <= queue->settings().max_length &&
           !queue->is_full_for(more.body_bytes);
  });
}

Result<bool> Session::commit(std::vector<Published>* each) {
  if (!transaction_) {
    return not_transactional();
  }
  if (transaction_->via != Home::none) {
    return commit_elsewhere(each);
  }
  Screening::Earlier earlier;
  for (size_t number = 1; const Transaction::Publish& publish : transaction_->publishes) {
    auto rehearsed = publish.admission.screening.rehearse(earlier);
    if (!rehearsed && each != nullptr) {
      rehearsed.error().text = fmt::format("message {}: {}", number, rehearsed.error().text);
    }
    WAYBILL_TRY(rehearsed);
    ++number;
  }
  const Transaction committed = std::exchange(*transaction_, {});
  bool journaled = false;
  bool refused = false;
  {
    const storage::Journal::Group together(context_.store.journal());
    Publication publication;
    for (const Transaction::Publish& publish : committed.publishes) {
      ensure(publication.take(Message::decode(publish.message)).has_value());
      Targets targets;
      for (const std::string& name : publish.queues) {
        // The name may have passed to the bus meanwhile, or from it.
        if (Queue* queue = client_.host().find_queue(name);
            queue != nullptr && queue->serves_bus() != publish.admission.source.empty()) {
          targets.push_back(queue);
        }
      }
      // It can fail only if an earlier one was refused, and so differs from its rehearsal.
      const Published published = admit(publication, targets, publish.mandatory, publish.admission)
                                      .value_or(Published{.refused = true});
      journaled |= published.journaled;
      refused |= published.refused;
      if (each != nullptr) {
        each->push_back(published);
      }
    }
    if (context_.cluster != nullptr && journaled) {
      context_.cluster->hold_back();  // no acknowledgement may outlive the publishes
    }
    journaled |= settle_committed(committed);
  }
  context_.run_queues();  // so that the same sync covers the dead letters of its rejections
  if (refused) {
    return fail(Errc::precondition_failed, "partial tx completion");
  }
  return journaled;
}

bool Session::settle_committed(const Transaction& committed) {
  bool journaled = false;
  for (const auto& [tag, outcome] : committed.settlements) {
    journaled |= finish(*deliveries_.find(tag), outcome);
  }
  deliveries_.tidy();
  offer_consumers();
  return journaled;
}

Result<> Session::rollback() {
  if (!transaction_) {
    return not_transactional();
  }
  for (const auto& settlement : std::exchange(*transaction_, {}).settlements) {
    deliveries_.find(settlement.tag)->state = Deliveries::State::open;
  }
  decided_up_to_ = 0;
  return {};
}

}  // namespace waybill::engine
