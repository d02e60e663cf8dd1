#include "bus/rehearsal.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/join.hpp>

#include "bus/commands.hpp"
#include "bus/envelope_check.hpp"
#include "bus/routing.hpp"
#include "bus/runner.hpp"

namespace waybill::bus {
namespace {

using Condition = definitions::Route::Condition;

constexpr size_t most_shown = 10;

class Stage : public std::enable_shared_from_this<Stage> {
 public:
  Stage(Bus& bus, Sample sample, std::function<void(Rehearsal)> done)
      : bus_(bus),
        directory_(bus.current_directory()),
        sample_(std::move(sample)),
        done_(std::move(done)),
        runner_(bus),
        exit_timer_(bus.engine().context().clock, [this] { self_.reset(); }) {}

  void start() {
    if (const auto routed = route(); !routed) {
      result_.refusal = routed.error();
    }
    self_ = shared_from_this();
    go_on();
  }

 private:
  // A route may be tried before the systems that will use it exist.
  Result<const System*> find_source() {
    if (const System* named = directory_->find_system(sample_.source)) {
      return named;
    }
    if (!sample_.source.empty() || !sample_.route) {
      return sample_.source.empty()
                 ? fail(ErrorCode::not_a_system, "name the source, or the route to try")
                 : fail(ErrorCode::not_a_system, "there is no system '{}'", sample_.source);
    }
    const auto condition =
        std::ranges::find(sample_.route->when, envelope::source, &Condition::header);
    const bool takes_all = condition == sample_.route->when.end();
    for (const System& system : directory_->systems()) {
      if (takes_all || system.is_among(condition->patterns)) {
        return &system;
      }
    }
    stand_in_.zone = bus_.settings().time_zone;
    stand_in_.address = takes_all ? "sample" : example_of(*condition);
    if (stand_in_.address.starts_with(definitions::group_prefix)) {
      stand_in_.groups = {stand_in_.address.substr(definitions::group_prefix.size())};
    }
    return &stand_in_;
  }

  static std::string example_of(const Condition& condition) {
    const std::string example = boost::erase_all_copy(condition.patterns.front(), "*");
    return example.empty() && condition.patterns.front().contains('*') ? "sample" : example;
  }

  void supply(Bytes stored, const std::string& value) {
    const std::string name = bus_.http_envelope().name_of(stored);
    if (std::ranges::none_of(sample_.headers, [&](const auto& header) {
          return net::is_same_word(header.first, name);
        })) {
      sample_.headers.emplace_back(name, value);
    }
  }

  Result<> route() {
    const auto source = find_source();
    WAYBILL_TRY(source);
    std::span<const Route> routes = directory_->routes();
    if (sample_.route) {
      draft_.defined = sample_.route;
      directory_->resolve(draft_);
      routes = {&draft_, 1};
      for (const Condition& condition : sample_.route->when) {
        if (condition.header != envelope::source) {
          supply(condition.header, example_of(condition));
        }
      }
      for (const Bytes required : {envelope::data_type, envelope::data_action}) {
        supply(required, "sample");
      }
    }
    const engine::Context& context = bus_.engine().context();
    const auto properties =
        bus_.http_envelope().properties_of(sample_.headers, HttpEnvelope::Encoded::no);
    WAYBILL_TRY(properties);
    engine::Publication publication;
    WAYBILL_TRY(publication.take(
        {.properties = *properties, .body = sample_.body, .arrived = context.clock.now()}));
    WAYBILL_TRY(complete_envelope(publication, **source, bus_.settings(),
                                  context.settings.envelope_prefix));
    const Table headers = publication.properties().headers();
    for (const Field& header : headers) {
      result_.envelope.emplace_back(bus_.http_envelope().name_of(header.name), header.value);
    }
    *message_ = publication.message().encode();
    if (const Bytes type = headers.text(envelope::data_type);
        type == engine::command_type || type == engine::command_result_type) {
      return fail(ErrorCode::no_route, "no route applies to the data type '{}'", type);
    }
    return share_out(Routing(**source, headers), routes);
  }

  Result<> share_out(const Routing& routing, std::span<const Route> routes) {
    for (const Route& route : routes) {
      if (const Condition* unmet = routing.unmet_by(route)) {
        result_.misses.push_back(
            {route.defined->name,
             fmt::format("{} is not {}", bus_.http_envelope().name_of(unmet->header),
                         boost::join(unmet->patterns, " or "))});
      } else if (!routing.may_take(route)) {
        result_.misses.push_back({route.defined->name, "the message names another route"});
      }
    }
    auto shares = routing.share_out(routes, sample_.body.size());
    if (sample_.route && (shares || shares.error().catalogued == ErrorCode::no_recipient)) {
      // A leg is worth seeing although nobody is on it yet.
      for (const Leg& leg : draft_.legs) {
        Systems recipients = routing.narrow(leg.recipients);
        if (!recipients.empty() || (leg.recipients.empty() && !leg.defined->to.empty())) {
          shares_.push_back({&leg, std::move(recipients)});
        }
      }
      return shares_.empty() && !shares ? std::unexpected(shares.error()) : Result<>();
    }
    WAYBILL_TRY(shares);
    shares_ = std::move(*shares);
    return {};
  }

  void go_on() {
    if (result_.legs.size() == shares_.size()) {
      done_(std::move(result_));
      exit_timer_.start(1ms);  // this may be inside a call of its own runner
      return;
    }
    const Share& share = shares_[result_.legs.size()];
    Rehearsal::Leg& shown = result_.legs.emplace_back(share.leg->route->defined->name);
    std::ranges::transform(share.recipients, std::back_inserter(shown.recipients),
                           &System::address);
    const std::span steps = share.leg->defined->steps;
    const auto observe = [this, &shown](const auto& step, const Runner::Documents& made) {
      const auto first = std::span(made).first(std::min(made.size(), most_shown));
      shown.steps.push_back({step.name,
                             {first.begin(), first.end()},
                             made.size(),
                             is_call(step) && !sample_.makes_calls});
    };
    runner_.run({share.leg->route->defined, steps, message_, sample_.makes_calls, observe},
                [this, &shown, steps](std::expected<Runner::Documents, Verdict> made) {
                  if (!made) {
                    shown.steps.push_back(
                        {.name = steps[shown.steps.size()].name,
                         .failure = bus_.judge(made.error().failure, made.error().can_retry_help)});
                  }
                  go_on();
                });
  }

  Bus& bus_;
  const std::shared_ptr<const Directory> directory_;
  Sample sample_;
  const std::function<void(Rehearsal)> done_;
  System stand_in_;
  Route draft_;
  Shares shares_;
  const std::shared_ptr<std::string> message_ = std::make_shared<std::string>();
  Rehearsal result_;
  Runner runner_;
  std::shared_ptr<Stage> self_;
  Timer exit_timer_;
};

}  // namespace

void rehearse(Bus& bus, Sample sample, std::function<void(Rehearsal)> done) {
  std::make_shared<Stage>(bus, std::move(sample), std::move(done))->start();
}

}  // namespace waybill::bus
