#include "unit/broker.hpp"

#include <stdexcept>

namespace waybill::unit {
namespace {

// GoogleTest reports an exception as the failure of the test in hand.
template <typename T>
T must(Result<T> result) {
  if (!result) {
    throw std::runtime_error(result.error().text);
  }
  return std::move(result).value();
}

constexpr int most_attempts = 1000;

}  // namespace

Bodies numbered(int first, int end) {
  Bodies bodies;
  for (int number = first; number < end; ++number) {
    bodies.push_back(std::to_string(number));
  }
  return bodies;
}

storage::Limits small_limits() {
  return {.memory_budget = 32 * kib,
          .segment_size = 16 * kib,
          .block_size = 2 * kib,
          .page_entries = 64,
          .spare_segments = 1};
}

Broker::Broker(const storage::Limits& limits) : machine(1, *this) {
  machine.limits = limits;
  start();
}

void Broker::start() {
  must(machine.start());
  salt_ = storage::Salt{storage::checksum(machine.engine().id())};
  engine::Client::Connection& connection = *this;
  engine::Session::Outlet& outlet = *this;
  client_.emplace(machine.engine().context(), machine.host(),
                  engine::Login{std::make_shared<engine::User>(
                      engine::User{.name = "ann", .unrestricted = true})},
                  connection);
  session_.emplace(*client_, outlet);
  settle();
}

void Broker::disconnect() {
  session_.reset();
  client_.reset();
}

void Broker::stop() {
  disconnect();
  machine.stop();
}

void Broker::lose_power() {
  disconnect();
  machine.kill();
  machine.lose_power();
}

void Broker::settle() {
  peak_memory = std::max(peak_memory, machine.store().memory());
  machine.settle();
}

void Broker::pass(Duration time) {
  constexpr Duration step = 10ms;
  for (; time > 0ms; time -= step) {
    machine.turn(std::min(time, step));
    settle();
  }
}

void Broker::pass_until(const std::function<bool()>& condition) {
  for (int attempt = 0; !condition(); ++attempt) {
    if (attempt == most_attempts) {
      throw std::runtime_error("what the test waits for never happens");
    }
    pass(10ms);
  }
}

engine::Queue& Broker::declare(Bytes name, const TableWriter& arguments) {
  const engine::QueueDeclaration declaration{
      .name = name, .durable = true, .arguments = arguments.view()};
  return *must(machine.host().declare_queue(declaration, nullptr, false));
}

void Broker::send(Bytes key, Bytes body, const Sending& sending) {
  const auto priority = static_cast<char>(sending.priority);
  Properties properties;
  properties.set(Property::delivery_mode, sending.persistent ? "\2" : "\1");
  properties.set(Property::priority, Bytes(&priority, 1));
  if (!sending.expiration.empty()) {
    properties.set(Property::expiration, sending.expiration);
  }
  if (!sending.headers.empty()) {
    properties.set(Property::headers, sending.headers.bytes());
  }
  const std::string encoded = properties.encode();
  const Message message{sending.exchange, key, encoded, body, {}, machine.clock.now()};
  for (int attempt = 0; client_->admit(message.encoded_size()) != engine::Hindrance::none;) {
    if (++attempt == most_attempts) {
      throw std::runtime_error("the publisher is held for ever");
    }
    settle();
  }
  engine::Publication publication;
  must(publication.take(message));
  must(session_->publish(publication, false));
}

void Broker::publish(Bytes key, const Bodies& bodies, const Sending& sending) {
  for (const std::string& body : bodies) {
    send(key, body, sending);
    settle();
  }
  machine.store().journal().demand_sync();
  settle();
}

std::optional<Broker::Taken> Broker::get(Bytes name, bool acknowledges) {
  using Got = engine::Session::Got;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    const storage::Entry* front = queue(name).index().front();
    taken_.position = front != nullptr ? front->position : storage::Position{};
    const Got got = must(session_->get(queue(name), acknowledges));
    settle();
    if (got != Got::not_yet) {
      return got == Got::message ? std::optional(taken_) : std::nullopt;
    }
    ++waits_for_disk;
  }
  throw std::runtime_error("the next message never comes");
}

Bodies Broker::drain(Bytes name) {
  Bodies bodies;
  while (const auto taken = get(name)) {
    bodies.push_back(taken->body);
  }
  return bodies;
}

Bodies Broker::browse(Bytes name, const engine::Selection& selection, size_t most) {
  Bodies bodies;
  for (storage::Slice slice; !slice.is_last;) {
    bool is_read = false;
    selection.read(queue(name), slice.end, most, [&](storage::Slice next) {
      slice = std::move(next);
      is_read = true;
    });
    settle();
    pass_until([&] { return is_read; });
    for (const storage::Slice::Item& item : slice.items) {
      bodies.emplace_back(item.message.empty() ? "" : Message::decode(item.message).body);
    }
  }
  return bodies;
}

void Broker::run_job(Bytes name, engine::Job::Order order) {
  const engine::Job* job = must(machine.engine().jobs().add(queue(name), std::move(order)));
  pass_until([&] { return !job->is_running(); });
}

std::vector<Broker::Stored> Broker::records(storage::RecordType type) {
  std::vector<Stored> found;
  for (const auto& [name, size] : must(machine.disk.list())) {
    const auto segment = storage::parse_segment_name(name);
    if (!segment || !in_journal(*segment)) {
      continue;
    }
    const Bytes file = machine.disk.content(name);
    for (uint32_t at = storage::FileHeader::size; at + storage::record_header_size <= size;) {
      const auto record = verify_record(file.substr(at, load<uint32_t>(&file[at])),
                                        position_at(*segment, at), salt_);
      if (record && record->type == type) {
        found.push_back({record->extent, name});
      }
      at += record ? record->extent.size : 1;
    }
  }
  return found;
}

void Broker::flip_bit(const std::string& file, size_t offset) {
  const auto flipped = static_cast<char>(machine.disk.content(file).at(offset) ^ 1);
  machine.disk.overwrite(file, offset, Bytes(&flipped, 1));
}

void Broker::damage(const Stored& record) {
  flip_bit(record.file, offset_of(record.extent.position) + record.extent.size - 1);
}

std::vector<std::string> Broker::findings() {
  fakes::FakeWorkers workers;
  const auto checker = must(engine::Engine::open(
      {machine.clock, workers, machine.disk, machine.catalog}, machine.limits, {}, *this));
  return must(checker->verify());
}

void Broker::attach(storage::Journal& journal) {
  if (rider != nullptr) {
    journal.carry(storage::Rider::Seat::trace, *rider);
  }
}

void Broker::record(const Event& event) {
  const bool moves = event.placing != nullptr && event.kind != EventKind::arrived;
  events.push_back({event.kind, event.id,
                    std::string(event.queue != nullptr ? event.queue->name : ""),
                    std::string(event.user), moves ? event.placing->id : MessageId{}});
}

void Broker::deliver_got(const engine::Delivery& delivery, uint64_t /*remaining*/) {
  taken_.body = delivery.message.body;
  taken_.tag = delivery.tag;
  taken_.redelivered = delivery.redelivered;
}

}  // namespace waybill::unit
