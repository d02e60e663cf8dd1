#include "cluster/inbox.hpp"

#include "base/text.hpp"
#include "cluster/parcel.hpp"
#include "engine/placement.hpp"
#include "engine/queue.hpp"
#include "engine/screening.hpp"

namespace waybill::cluster {
namespace {

constexpr Bytes front_prefix = "cluster front ";
constexpr Bytes full_queue = "the queue was full when this came from another journal";

}  // namespace

std::string Senders::key_of(Home home, Run run) {
  return home == Home::none ? fmt::format("{}{}", front_prefix, std::to_underlying(run))
                            : fmt::format("cluster journal {}", std::to_underlying(home));
}

uint64_t& Senders::highest(const std::string& key) {
  return highest_.try_emplace(key, Reader(ledger_.find(key)).id()).first->second;
}

void Senders::write(const std::string& key) {
  std::array<char, sizeof(uint64_t)> note{};
  put(note.data(), highest(key));
  ledger_.put(key, {note.data(), note.size()});
}

void Senders::forget_fronts_that_are_over(const View& view) {
  for (const auto& [key, note] : ledger_.under(front_prefix)) {
    highest(key);
  }
  std::erase_if(highest_, [&](const auto& sender) {
    const Bytes key = sender.first;
    const auto run = key.starts_with(front_prefix)
                         ? parse_number<uint64_t>(key.substr(front_prefix.size()))
                         : std::nullopt;
    if (run && view.is_over(Run{*run})) {
      ledger_.erase(key);
      return true;
    }
    return false;
  });
}

Inbox::Inbox(engine::Context& context, Senders& senders, std::string key, std::string node)
    : context_(context), senders_(senders), key_(std::move(key)), node_(std::move(node)) {}

bool Inbox::take(Reader parcels) {
  storage::Journal& journal = context_.store.journal();
  const storage::Journal::Group together(journal);
  uint64_t& highest = senders_.highest(key_);
  uint64_t last = 0;
  bool needs_sync = false;
  bool is_whole = true;
  while (is_whole && !parcels.at_end()) {
    const uint64_t id = parcels.id();
    const bool is_resent = parcels.flag();
    const Reader parcel(parcels.text());
    // A repeat's first copy may not be on disk yet.
    const std::optional<bool> journaled = id <= highest ? true : open(parcel, is_resent);
    is_whole = journaled.has_value();
    if (journaled) {
      needs_sync |= *journaled;
      last = id;
      highest = std::max(highest, id);
    }
  }
  if (needs_sync) {
    senders_.write(key_);
  }
  if (last != 0) {
    owed_.push_back({needs_sync ? journal.demand_sync() : storage::Ticket{}, last});
  }
  return is_whole;
}

std::optional<bool> Inbox::open(Reader parcel, bool is_resent) {
  const auto kind = parcel.read<ParcelKind>();
  if (kind == ParcelKind::withdrawal) {
    const TableWriter keys = TableWriter().text(annotation::filter_keys, parcel.rest());
    engine::allow_resend(context_, {.annotations = keys.view()}, {});
    return true;
  }
  const auto marks = parcel.read<Marks>();
  const auto due = parcel.read<Time>();
  const Bytes route = parcel.text();
  Message message = Message::decode(parcel.rest());
  if (!find_route(route, message)) {
    return std::nullopt;
  }
  TableWriter annotations;
  if (is_resent) [[unlikely]] {
    annotations = TableWriter(message.annotations, {annotation::resent});
    message.annotations = annotations.integer(annotation::resent, 1).view();
  }
  ensure(publication_.take(message).has_value());
  publication_.expendable = marks.expendable;
  publication_.goes_ahead = marks.goes_ahead;
  return place(due, {node_, origin_of(message, {}), kind == ParcelKind::published});
}

bool Inbox::find_route(Bytes encoded, const Message& message) {
  if (route_.topology_version == context_.topology_version && route_.encoded == encoded &&
      route_.key == message.routing_key && route_.exchange == message.exchange) [[likely]] {
    return true;
  }
  route_.topology_version = 0;
  route_.encoded = encoded;
  route_.exchange = message.exchange;
  route_.key = message.routing_key;
  route_.queues.clear();
  Reader fields(route_.encoded);
  route_.host = fields.text();
  route_.user = fields.text();
  while (!fields.at_end()) {
    const uint64_t id = fields.id();
    if (id >= context_.next_queue_id) {
      return false;
    }
    if (engine::Queue* queue = find_in(context_.queues, id)) {
      route_.queues.push_back(queue);
    }
  }
  route_.topology_version = context_.topology_version;
  route_.number = ++context_.routing_stamp;
  return true;
}

bool Inbox::place(Time due, const Passage& passage) {
  const Message& message = publication_.message();
  const Event arrival{.kind = EventKind::arrived, .user = route_.user, .passage = &passage};
  const bool is_filtered = message.annotations.find(annotation::filter_keys).has_value();
  if (is_filtered) [[unlikely]] {
    context_.ledger.put(engine::filtered_note, "1");
  }
  bool journaled = false;
  engine::Targets taking;
  for (engine::Queue* queue : route_.queues) {
    if (is_filtered) [[unlikely]] {
      queue->note_filtered();
    }
    if (!publication_.expendable && queue->refuses(message.body.size())) [[unlikely]] {
      journaled |= park_arrival(context_, *queue, message, full_queue, Event(arrival)).journaled;
    } else {
      taking.push_back(queue);
    }
  }
  const bool all_take = taking.size() == route_.queues.size();
  if (all_take || !taking.empty()) {
    journaled |=
        engine::place(context_, publication_, taking, Event(arrival),
                      {.host = route_.host, .route = all_take ? route_.number : 0, .due = due})
            .journaled;
  }
  return journaled;
}

void Inbox::acknowledge(Wire& wire) {
  using Admission = storage::Store::Admission;
  const uint64_t before = acknowledged_;
  for (; !owed_.empty() && context_.store.journal().is_synced(owed_.front().ticket);
       owed_.pop_front()) {
    acknowledged_ = owed_.front().id;
  }
  if (acknowledged_ == before && room_ == Room::free) {
    return;
  }
  const Admission admission = context_.store.admit(1);
  const Room crowded = admission == Admission::full ? Room::full : Room::busy;
  const Room room = admission == Admission::granted ? Room::free : crowded;
  if (std::exchange(room_, room) != room || acknowledged_ != before) {
    wire.frame(Type::stored).values(acknowledged_, room);
  }
}

}  // namespace waybill::cluster
