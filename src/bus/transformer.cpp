#include "bus/transformer.hpp"

#include "bus/placing.hpp"
#include "bus/routing.hpp"
#include "bus/runner.hpp"

namespace waybill::bus {
namespace {

using transform::Document;

// Enough to keep the worker busy while this thread is.
constexpr uint32_t parallel_runs = 128;

Verdict refusal(const Error& error) {
  return {.is = Verdict::Is::refused,
          .failure = engine::Failure::of(error.catalogued, error.text),
          .can_retry_help = false};
}

class Transformer final : public Recipient {
 public:
  Transformer(Bus& bus, const engine::Queue& queue) : bus_(bus), queue_(queue), runner_(bus) {}

  void deliver(const Message& message, MessageId id, Done done) override {
    auto encoded = std::make_shared<std::string>(message.encode());
    const auto work =
        std::make_shared<Work>(bus_.current_directory(), std::move(encoded), id, std::move(done));
    auto shares = shares_after(*work->directory, queue_, message);
    if (shares) {
      work->shares = std::move(*shares);
      go_on(work);
      return;
    }
    runner_.run({.message = work->message}, [work, error = shares.error()](const auto& /*made*/) {
      work->done(refusal(error));
    });
  }

 private:
  struct Work {
    std::shared_ptr<const Directory> directory;  // that the shares point into
    std::shared_ptr<const std::string> message;
    MessageId id;
    Done done;
    Shares shares;
    boost::container::small_vector<Runner::Documents, 1> made;  // for each share so far
  };

  void go_on(const std::shared_ptr<Work>& work) {
    if (work->made.size() == work->shares.size()) {
      // Its recipients may have been taken off the route while the steps ran.
      const auto now = work->directory != bus_.current_directory()
                           ? shares_after(bus_.directory(), queue_, Message::decode(*work->message))
                           : Shares();
      work->done(now ? Verdict{.pass_on = [this, work] { return pass_on(*work); }}
                     : refusal(now.error()));
      return;
    }
    const Leg& leg = *work->shares[work->made.size()].leg;
    runner_.run({leg.route->defined, leg.defined->steps, work->message},
                [this, work](std::expected<Runner::Documents, Verdict> made) {
                  if (made) {
                    work->made.push_back(std::move(*made));
                    go_on(work);
                  } else {
                    work->done(std::move(made.error()));
                  }
                });
  }

  bool pass_on(const Work& work) {
    const Directory& directory = bus_.directory();
    boost::container::small_vector<engine::Targets, 1> targets(work.shares.size());
    size_t size = 0;
    size_t count = 0;
    for (size_t share = 0; share < work.shares.size(); ++share) {
      for (const System* recipient : work.shares[share].recipients) {
        if (const System* system = directory.find_system(recipient->address)) {
          targets[share].push_back(system->queue);
        }
      }
      for (const Document& document : work.made[share]) {
        size += document.body.size();
        ++count;
      }
      const auto is_full = [](const engine::Queue* queue) {
        return refuses_when_full(queue) && queue->is_full_for(0);
      };
      if (!work.made[share].empty() && std::ranges::any_of(targets[share], is_full)) {
        return false;
      }
    }
    if (!bus_.engine().context().store.admit_move(size)) {
      return false;
    }
    for (size_t share = 0; share < work.shares.size(); ++share) {
      place(work, work.made[share], targets[share]);
    }
    if (count == 0) {
      place(work, {Document()}, {});
    }
    return true;
  }

  void place(const Work& work, const Runner::Documents& documents, const engine::Targets& targets) {
    engine::Context& context = bus_.engine().context();
    const Message whole = Message::decode(*work.message);
    engine::Successor next(whole, work.id, engine::Successor::Keeps::nothing);
    next.annotations() = TableWriter(next.annotations().view(), {annotation::legs});
    if (const auto keys = whole.annotations.find(annotation::filter_keys)) {
      next.annotations().add(*keys);
      std::ranges::for_each(targets, &engine::Queue::note_filtered);
    }
    const Event event{.kind = EventKind::transformed,
                      .lasting = true,
                      .id = work.id,
                      .queue = &queue_.traced(),
                      .user = own_address};
    for (size_t number = 0; number < documents.size(); ++number) {
      const std::string properties =
          properties_of(whole, documents[number], number + 1, documents.size());
      next.set_properties(properties);
      next.set_body(documents[number].body);
      place_past_limits(context, next.message(), targets, event);
    }
  }

  Bus& bus_;
  const engine::Queue& queue_;
  Runner runner_;
};

}  // namespace

std::unique_ptr<Recipient> make_transformer(Bus& bus, const engine::Queue& queue) {
  return std::make_unique<Transformer>(bus, queue);
}

definitions::Pace pace_of(const Leg* leg) {
  definitions::Pace pace{parallel_runs, parallel_runs};
  if (leg == nullptr) {
    return pace;
  }
  for (const definitions::Route::Step& step : leg->defined->steps) {
    if (const auto* endpoint = std::get_if<definitions::Endpoint>(&step.action)) {
      const definitions::Pace& its = endpoint->pace;
      pace.least_parallel = std::min(pace.least_parallel, its.least_parallel);
      pace.most_parallel = std::min(pace.most_parallel, its.most_parallel);
    }
  }
  return pace;
}

}  // namespace waybill::bus
