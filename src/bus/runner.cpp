#include "bus/runner.hpp"

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "bus/envelope_check.hpp"
#include "bus/http_recipient.hpp"
#include "bus/pacer.hpp"

namespace waybill::bus {
namespace {

using Step = definitions::Route::Step;
using transform::Document;

constexpr transform::Limits limits;
// All routes share one worker, and each may have about this much work waiting for it.
constexpr std::chrono::microseconds fair_share = 20ms;

// Each step keeps to the limits for one document, and a split multiplies the documents.
Result<> count_in(std::span<const Document> added, size_t count, size_t& size) {
  for (const Document& document : added) {
    size += document.body.size();
  }
  if (size > limits.max_size || count > limits.max_parts) {
    return fail(ErrorCode::step_over_limit, "the result is over {} or {} parts",
                format_size(limits.max_size), limits.max_parts);
  }
  return {};
}

// AMQP clients put the character set into the content encoding.
std::string content_type_of(const Properties& properties, std::span<const Step> steps) {
  const Bytes type = properties.get(Property::content_type);
  const Bytes encoding = properties.get(Property::content_encoding);
  if (steps.empty() || encoding.empty() || encoding == "identity" || encoding == "binary" ||
      type.contains("charset=")) {
    return std::string(type);
  }
  return fmt::format("{}; charset={}", type.empty() ? "application/octet-stream" : type, encoding);
}

std::unexpected<Verdict> refusal(const Step& step, const Error& error) {
  const bool has_code = error.catalogued != ErrorCode::none;
  return std::unexpected(
      Verdict{.is = Verdict::Is::refused,
              .failure = engine::Failure::of(has_code ? error.catalogued : ErrorCode::step_failed,
                                             fmt::format("{}: {}", step.name, error.text)),
              .can_retry_help = false});
}

}  // namespace

std::string properties_of(const Message& whole, const Document& document, size_t number,
                          size_t count) {
  Properties properties;
  ensure(properties.decode(whole.properties));
  if (document.content_type.contains("charset=") &&
      !is_compression(properties.get(Property::content_encoding))) {
    properties.remove(Property::content_encoding);
  }
  if (!document.content_type.empty()) {
    properties.set(Property::content_type, Bytes(document.content_type).substr(0, UINT8_MAX));
  }
  if (count == 1) {
    return properties.encode();
  }
  const Bytes id = properties.headers().text(envelope::message_id);
  const std::string ending = fmt::format(".{}", number);
  TableWriter headers(properties.headers(),
                      {envelope::message_id, envelope::part, envelope::part_of});
  headers
      .text(envelope::message_id,
            std::string(cut_between_characters(id, UINT8_MAX - ending.size())) + ending)
      .text(envelope::part, fmt::format("{}/{}", number, count))
      .text(envelope::part_of, id);
  properties.set(Property::headers, headers.bytes());
  properties.remove(Property::message_id);
  return properties.encode();
}

// While a worker has it, the engine's thread leaves it alone.
struct Runner::Run {
  Run(Order its_order, Done when_done)
      : order(std::move(its_order)),
        done(std::move(when_done)),
        message(Message::decode(*order.message)) {
    ensure(properties.decode(message.properties));
  }

  std::expected<void, Verdict> apply(size_t count) {
    if (!std::exchange(has_begun, true)) {
      documents.push_back({std::string(message.body), content_type_of(properties, order.steps)});
      if (const Bytes encoding = properties.get(Property::content_encoding);
          is_compression(encoding) && !order.steps.empty()) {
        return refusal(order.steps.front(),
                       fail(ErrorCode::unreadable_document,
                            "the body is compressed with {}, and steps need it plain", encoding)
                           .error());
      }
    }
    for (const Step& step : order.steps.first(count)) {
      if (const auto applied = apply(*std::get<0>(step.action)); !applied) {
        return refusal(step, applied.error());
      }
    }
    return {};
  }

  Result<> apply(const transform::Step& step) {
    Documents made;
    size_t size = 0;
    for (size_t number = 0; number < documents.size(); ++number) {
      const size_t before = made.size();
      auto applied = step.apply(std::move(documents[number]), properties.headers(), limits, made);
      if (!applied && documents.size() > 1) {
        applied.error().text = fmt::format("part {}: {}", number + 1, applied.error().text);
      }
      WAYBILL_TRY(applied);
      WAYBILL_TRY(count_in(std::span(made).subspan(before), made.size(), size));
    }
    documents = std::move(made);
    return {};
  }

  Order order;  // with the steps that are left
  Done done;
  const Message message;
  Properties properties;
  Documents documents;
  bool has_begun = false;
  size_t called = 0;  // of the documents, in the step at hand
  size_t answered_size = 0;
  std::chrono::microseconds took{};  // on the worker
};

// It keeps to its endpoint's limits, whichever queue a message has waited in and however many parts
// a split has made.
class Runner::Service {
 public:
  using Start = std::function<void(Recipient&, Recipient::Done)>;

  Service(Bus& bus, const definitions::Endpoint& endpoint)
      : clock_(bus.engine().context().clock),
        endpoint_(endpoint),
        recipient_(make_http_recipient(bus.loop(), bus.http_envelope(), endpoint, limits.max_size)),
        timer_(clock_, [this] { go_on(); }) {
    pacer_.set(endpoint.pace);
  }

  const definitions::Endpoint& endpoint() const { return endpoint_; }
  void call(Start start, Recipient::Done done) {
    waiting_.emplace_back(std::move(start), std::move(done));
    go_on();
  }

 private:
  void go_on() {
    while (!waiting_.empty() && busy_ < endpoint_.pace.most_parallel) {
      if (pacer_.allowance(clock_.uptime()) == 0) {
        timer_.start(pacer_.time_to_next_call());
        return;
      }
      pacer_.note_call();
      ++busy_;
      auto [start, done] = std::move(waiting_.front());
      waiting_.pop_front();
      start(*recipient_, [this, done = std::move(done)](Verdict verdict) {
        --busy_;
        go_on();
        done(std::move(verdict));
      });
    }
  }

  Clock& clock_;
  const definitions::Endpoint endpoint_;
  const std::unique_ptr<Recipient> recipient_;
  Pacer pacer_;
  std::deque<std::pair<Start, Recipient::Done>> waiting_;
  uint32_t busy_ = 0;
  Timer timer_;
};

Runner::Runner(Bus& bus) : bus_(bus), usual_cost_(fair_share) {}

Runner::~Runner() = default;

void Runner::run(Order order, Done done) {
  go_on(std::make_shared<Run>(std::move(order), std::move(done)));
}

void Runner::go_on(const RunRef& run) {
  const std::span<const Step> steps = run->order.steps;
  const size_t local = std::ranges::find_if(steps, is_call) - steps.begin();
  if (local > 0 || !run->has_begun) {
    apply_on_worker(run, run->order.observer ? std::min<size_t>(local, 1) : local);
  } else if (steps.empty()) {
    run->done(std::move(run->documents));
  } else if (run->order.makes_calls) {
    run->called = run->answered_size = 0;
    call_next(run, service_at(std::get<definitions::Endpoint>(steps.front().action)));
  } else {
    finish_step(run, 1);
  }
}

void Runner::finish_step(const RunRef& run, size_t count) {
  Order& order = run->order;
  if (order.observer && count > 0) {
    order.observer(order.steps.front(), run->documents);
  }
  order.steps = order.steps.subspan(run->documents.empty() ? order.steps.size() : count);
  go_on(run);
}

void Runner::apply_on_worker(const RunRef& run, size_t count) {
  for_worker_.emplace_back(run, count);
  feed_worker();
}

void Runner::feed_worker() {
  const auto width = static_cast<int64_t>(bus_.workers().width(Worker::transform));
  while (!for_worker_.empty() && on_worker_ / width * usual_cost_ < fair_share) {
    const auto [run, count] = std::move(for_worker_.front());
    for_worker_.pop_front();
    ++on_worker_;
    const auto work = [&work = *run, count] {
      const auto began = std::chrono::steady_clock::now();
      auto applied = work.apply(count);
      work.took = duration_cast<decltype(work.took)>(std::chrono::steady_clock::now() - began);
      return applied;
    };
    const auto finish = [this, life = std::weak_ptr(life_), run,
                         count](std::expected<void, Verdict> applied) {
      if (life.expired()) {
        return;
      }
      --on_worker_;
      usual_cost_ = std::max(run->took, (usual_cost_ + run->took) / 2);
      feed_worker();
      applied ? finish_step(run, count) : run->done(std::unexpected(std::move(applied.error())));
    };
    bus_.workers().run(Worker::transform, work, finish);
  }
}

void Runner::call_next(const RunRef& run, Service& service) {
  if (run->called == run->documents.size()) {
    finish_step(run, 1);
    return;
  }
  const Document& document = run->documents[run->called];
  const std::string encoded =
      properties_of(run->message, document, run->called + 1, run->documents.size());
  const auto take_answer = [this, run, &service](Verdict verdict) {
    if (verdict.is != Verdict::Is::delivered) {
      verdict.failure.words = "call: " + verdict.failure.words;
      run->done(std::unexpected(std::move(verdict)));
      return;
    }
    Document& changed = run->documents[run->called++];
    if (verdict.answer && !verdict.answer->body.empty()) {
      changed = std::move(*verdict.answer);
    }
    const auto counted = count_in({&changed, 1}, 1, run->answered_size);
    counted ? call_next(run, service)
            : run->done(refusal(run->order.steps.front(), counted.error()));
  };
  service.call(
      [run, encoded, &document](Recipient& recipient, Recipient::Done done) {
        recipient.deliver(
            {.properties = encoded, .body = document.body, .annotations = run->message.annotations},
            {}, std::move(done));
      },
      take_answer);
}

Runner::Service& Runner::service_at(const definitions::Endpoint& endpoint) {
  const auto found = std::ranges::find(services_, endpoint, &Service::endpoint);
  return found != services_.end() ? *found : services_.emplace_back(bus_, endpoint);
}

}  // namespace waybill::bus
