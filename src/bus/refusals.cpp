#include "bus/refusals.hpp"

#include "bus/placing.hpp"
#include "engine/screening.hpp"

namespace waybill::bus {
namespace {

constexpr Duration gathering_time = 5ms;

engine::Failure failure_of(const Error& error) {
  const bool has_code = error.catalogued != ErrorCode::none;
  return engine::Failure::of(has_code ? error.catalogued : ErrorCode::malformed_field, error.text);
}

Result<engine::Screening> screen(Bus& bus, const engine::Publication& publication, Bytes source) {
  return engine::Screening::begin(bus.engine().context().duplicates, publication,
                                  {.user = source, .is_system = true}, engine::Deduplicate::by_id);
}

class Readmitter final : public Recipient {
 public:
  Readmitter(Bus& bus, const engine::Queue& queue)
      : bus_(bus),
        context_(bus.engine().context()),
        queue_(queue),
        timer_(context_.clock, [this] { run(); }) {}

  void deliver(const Message& message, MessageId id, Done done) override {
    waiting_.push_back({message.encode(), id, std::move(done)});
    timer_.start_within(1ms);
  }

 private:
  struct Waiting {
    std::string message;
    MessageId id;
    Done done;
    engine::Screening screening;  // so that its lookups are kept while it waits for them
  };

  void run() {
    while (!waiting_.empty()) {
      const auto done = readmit(waiting_.front());
      if (done && !*done) {
        timer_.start(gathering_time);
        return;
      }
      if (!done) {
        waiting_.front().done({.is = Verdict::Is::refused,
                               .failure = failure_of(done.error()),
                               .can_retry_help = false});
      }
      waiting_.pop_front();
    }
  }

  Result<bool> readmit(Waiting& waiting) {
    if (!context_.store.admit_move(waiting.message.size())) {
      return false;
    }
    const Message stored = Message::decode(waiting.message);
    engine::Successor next(stored, waiting.id, engine::Successor::Keeps::nothing);
    engine::Publication publication(next.message());
    publication.is_relayed = true;
    const engine::User sender{
        .name = std::string(own_address),
        .system = std::string(publication.properties().headers().text(envelope::source))};
    engine::Targets targets;
    WAYBILL_TRY(context_.bus->take_in(sender, publication, targets));
    auto screening = screen(bus_, publication, sender.system);
    WAYBILL_TRY(screening);
    waiting.screening = std::move(*screening);
    if (!waiting.screening.is_ready()) {
      return false;
    }
    // A replay is never filtered, but a stale version needs an operator's override.
    const auto original = waiting.screening.judge(true);
    if (!original && original.error().catalogued == ErrorCode::stale_version &&
        stored.annotations.flag(annotation::unless_outdated)) {
      return std::unexpected(original.error());
    }
    const bool is_new = original && *original == nullptr;
    if (is_new) {
      publication.annotate(annotation::filter_keys, waiting.screening.keys());
      std::ranges::for_each(targets, &engine::Queue::note_filtered);
    }
    // It has room, so the courier calls this at once.
    waiting.done({.pass_on = [&] {
      if (is_new) {
        waiting.screening.remember(origin_of(stored, waiting.id), true);
      }
      place_past_limits(context_, publication.message(), targets,
                        {.kind = EventKind::moved,
                         .lasting = true,
                         .id = waiting.id,
                         .queue = &queue_.traced(),
                         .user = own_address});
      return true;
    }});
    return true;
  }

  Bus& bus_;
  engine::Context& context_;
  const engine::Queue& queue_;
  std::deque<Waiting> waiting_;
  Timer timer_;
};

}  // namespace

MessageId park_refused(Bus& bus, const Message& message, const engine::User& user,
                       const Error& error) {
  engine::Context& context = bus.engine().context();
  engine::Publication publication(message);
  // Whatever it claims, a replay must send it as the system that it came from.
  Properties properties = publication.properties();
  TableWriter headers(properties.headers(), {envelope::source});
  headers.text(envelope::source, user.system);
  properties.set(Property::headers, headers.bytes());
  properties.set(Property::delivery_mode, "\2");
  publication.replace_properties(properties);
  publication.replace_routing_key(headers.view().text(envelope::data_type).substr(0, UINT8_MAX));
  // With these the adapter lets its system send it again.
  if (const auto screening = screen(bus, publication, user.system)) {
    publication.annotate(annotation::filter_keys, screening->keys());
  }
  engine::Queue& queue = bus.open_own_queue(refusals_queue);
  // It arrives there, and leaves for the parked ones at once.
  const MessageId id = context.store.take_id();
  const TracedQueue* traced = &queue.traced();
  const Placing placing{.id = id,
                        .host = engine::bus_host,
                        .queues = {&traced, 1},
                        .properties = &publication.properties(),
                        .lasting = true};
  context.events.record({.kind = EventKind::arrived,
                         .lasting = true,
                         .id = id,
                         .user = user.name,
                         .message = &publication.message(),
                         .placing = &placing,
                         .source = user.system});
  queue.take_back(publication.message(), id, bus.judge(failure_of(error), false));
  return id;
}

std::unique_ptr<Recipient> make_readmitter(Bus& bus, const engine::Queue& queue) {
  return std::make_unique<Readmitter>(bus, queue);
}

}  // namespace waybill::bus
