// A system's own HTTP service, which mirrors the bus's calls. This polls it and probes its health.
// Pushing to it is what the bus does for any endpoint.
//
// Polls go in rounds, and a round is stored and confirmed before the next begins. Nobody can tell
// in which order a service has answered the polls of one round, so a round has several only if the
// operator allows it.
#include "base/random.hpp"
#include "bus/answer_text.hpp"
#include "bus/caller.hpp"
#include "bus/error_log.hpp"
#include "bus/pacer.hpp"
#include "connectors/source.hpp"
#include "storage/format.hpp"

namespace waybill::connectors {
namespace {

using Is = bus::Verdict::Is;

// Once it has shown that it cannot serve parallel polls.
constexpr Duration single_file_time = 10min;
constexpr Duration probe_delay_when_down = 5s;
constexpr size_t most_bytes_in_round = 8 * mib;

json::object read_publication_source(Form& form) {
  using definitions::read_span;
  using definitions::spelling;
  json::object settings = definitions::read_endpoint_keys(form);
  settings["poll_every"] = read_span(form, spelling(form, "poll-every", "poll_every"), "1s", 24h);
  settings["health_every"] =
      read_span(form, spelling(form, "health-every", "health_every"), "30s", 24h);
  settings["parallel_polls"] = form.flag(spelling(form, "parallel-polls", "parallel_polls"), false);
  return settings;
}

bool says_no_such_call(const net::HttpOutcome& outcome) {
  return outcome && (outcome->status == 404 || outcome->status == 405 || outcome->status == 501);
}

// 406 is 1C's word for it.
bool says_too_many_calls(const net::HttpOutcome& outcome) {
  return outcome && (outcome->status == 406 || outcome->status == 429);
}

struct Fault {
  std::string words;
  bool is_of_publication = false;  // rather than of the system behind it
};

// A message that the service has handed out.
struct Handout {
  Item item;
  std::string receipt;
  uint64_t fingerprint = 0;  // of the message and its receipt
  std::optional<Error> refusal;
};

class Publication final : public Source {
 public:
  Publication(const Site& site, Inlet& inlet)
      : bus_(site.bus),
        clock_(bus_.engine().context().clock),
        inlet_(inlet),
        caller_(bus_.loop(), bus_.http_envelope(), definitions::endpoint_of(site.settings)),
        polls_(!site.settings.contains("poll") || site.settings.at("poll") == true),
        may_poll_in_parallel_(site.settings.at("parallel_polls") == true),
        poll_interval_(span_at(site.settings, "poll_every")),
        probe_interval_(span_at(site.settings, "health_every")),
        probe_timer_(clock_, [this] { probe(); }) {
    pacer_.set(definitions::pace_in(site.settings));
    probe_timer_.start(0ms);
  }

  void poll() override {
    if (!polls_ || pending_ > 0) {
      return;
    }
    fault_.reset();
    if (!round_.empty()) {
      confirm_round();
      return;
    }
    width_ = pending_ = next_width();
    began_ = clock_.uptime();
    for (size_t number = 0; number < width_; ++number) {
      call({.method = "GET", .max_answer_size = inlet_.most_bytes()}, "/messages",
           [this](net::HttpOutcome outcome) {
             hear_poll(std::move(outcome));
             if (--pending_ == 0) {
               store_round();
             }
           });
    }
  }

  json::object details() const override {
    const auto state = [](Bytes name, Bytes cause = {}) {
      return json::object{{"state", name}, {"cause", cause}};
    };
    json::object all{{"publication", state(has_answered_ ? "up" : "unknown")},
                     {"system", state(has_health_ ? "up" : "unknown")},
                     {"polls", polls_ && !lacks_messages_ ? width_ : 0}};
    if (health_fault_ && !health_fault_->is_of_publication) {
      all["system"] = state("down", health_fault_->words);
    }
    for (const auto& fault : {health_fault_, poll_fault_}) {
      if (fault && fault->is_of_publication) {
        all["publication"] = state("down", fault->words);
        all["system"] = state("unknown");
      }
    }
    return all;
  }

 private:
  void call(bus::Caller::Request request, Bytes path, net::HttpClient::Done done) {
    const std::string target = definitions::url_below(caller_.target(), path);
    request.target = target;
    caller_.call(std::move(request), std::move(done));
  }

  std::optional<Fault> fault_in(const net::HttpOutcome& outcome) {
    has_answered_ |= outcome.has_value();
    auto verdict = caller_.fault_in(outcome);
    if (!verdict) {
      return std::nullopt;
    }
    // No call gets past a web server that wants another login.
    const bool is_shut = !outcome || outcome->status == 401 || outcome->status == 403 ||
                         (outcome->status < 400 && verdict->is == Is::unreachable);
    return Fault{std::move(verdict->failure.words), is_shut};
  }

  void probe() {
    is_probing_ = true;
    call({.method = "GET"}, "/health", [this](const net::HttpOutcome& outcome) {
      is_probing_ = false;
      const bool was_down = std::exchange(health_fault_, fault_in(outcome)).has_value();
      has_health_ |= !health_fault_;
      if (!has_health_ && says_no_such_call(outcome)) {
        health_fault_.reset();
      }
      probe_timer_.start(health_fault_ ? std::min(probe_interval_, probe_delay_when_down)
                                       : probe_interval_);
      if (!polls_) {
        health_fault_ ? inlet_.failed(health_fault_->words) : inlet_.succeeded();
      } else if (was_down && !health_fault_) {
        inlet_.poll_in(0ms);
      }
    });
  }

  size_t next_width() const {
    if (!may_poll_in_parallel_ || !has_backlog_ || clock_.uptime() < single_file_until_) {
      return 1;
    }
    return std::clamp<size_t>(most_bytes_in_round / (largest_ + 1), 1, pacer_.parallel());
  }

  void hear_poll(net::HttpOutcome outcome) {
    auto fault = fault_in(outcome);
    // One that has had the call has not just lost it: its base is being published anew.
    lacks_messages_ = !has_messages_ && says_no_such_call(outcome);
    if (lacks_messages_) {
      return;
    }
    if (width_ > 1 && says_too_many_calls(outcome)) {
      pacer_.note_overload(width_ / 2, clock_.uptime());
      return;
    }
    if (fault) {
      fault_ = std::move(fault);
      return;
    }
    Handout one{{fields_in(bus_, outcome->headers)}};
    one.receipt = field(one.item.fields, "receipt");
    const bool is_nothing = outcome->body.empty() && !one.item.fields.contains("data-type");
    if (outcome->status == 204 || (is_nothing && one.receipt.empty())) {
      has_messages_ = true;
    } else if (one.receipt.empty() || outcome->status != 200) {
      const std::string words = fmt::format("the answer is not a message with {}",
                                            bus_.http_envelope().name_of(envelope::receipt));
      fault_ = {bus::with_status(*outcome, words), true};
    } else {
      has_messages_ = true;
      one.item.body = std::move(outcome->body);
      one.item.is_too_large = outcome->is_cut;
      add_to_round(std::move(one));
    }
  }

  void add_to_round(Handout one) {
    const Fields& fields = one.item.fields;
    std::string identity = std::to_string(storage::checksum(one.item.body));
    for (const Bytes name :
         {"message-id", "data-type", "data-action", "object-id", "version", "destination"}) {
      identity += fmt::format("\n{}", field(fields, name));
    }
    one.fingerprint = storage::checksum(identity + "\n" + one.receipt);
    // A service that hands out its first message until that is confirmed.
    if (std::ranges::count(round_, one.fingerprint, &Handout::fingerprint) > 0) {
      single_file_until_ = clock_.uptime() + single_file_time;
    } else {
      round_.push_back(std::move(one));
    }
  }

  // A message with no id keeps the one that it got until another round has been stored.
  void give_ids() {
    const std::string cursor = inlet_.cursor();
    const json::value given = cursor.empty() ? json::object() : parse_own_json(cursor);
    json::object ids;
    for (Handout& one : round_) {
      if (std::string& id = one.item.fields["message-id"]; id.empty()) {
        const std::string key = std::to_string(one.fingerprint);
        const json::value* earlier = given.as_object().if_contains(key);
        id = earlier != nullptr ? std::string(earlier->as_string()) : random_uuid();
        ids[key] = id;
      }
    }
    inlet_.set_cursor(ids.empty() ? "" : serialize_json(ids));
  }

  void store_round() {
    has_backlog_ = !round_.empty();
    for (size_t number = 0; number < width_ && !fault_; ++number) {
      pacer_.note_answer(clock_.uptime() - began_, round_.size() == width_, clock_.uptime());
    }
    if (round_.size() == 1 && round_.front().fingerprint == last_settled_) {
      fault_ = {"it hands out again a message that has been settled"};
    }
    if (round_.empty()) {
      end_round();
      return;
    }
    give_ids();
    largest_ = 0;
    pending_ = round_.size();
    for (Handout& one : round_) {
      largest_ = std::max(largest_, one.item.body.size());
      inlet_.send(std::move(one.item), [this, &one](const Sent& sent) {
        one.refusal = sent.refusal;
        if (--pending_ == 0) {
          confirm_round();
        }
      });
    }
  }

  net::HttpHeaders settlement_of(const Handout& one) const {
    if (!one.refusal) {
      return {};
    }
    const bus::HttpEnvelope& names = bus_.http_envelope();
    return {{names.name_of(envelope::error_code), name_of(one.refusal->catalogued)},
            {names.name_of(envelope::error_message), bus::to_error_message(one.refusal->text)},
            {names.name_of(envelope::error_retry), "false"}};
  }

  // Those that the service has not heard stay, and come before the next poll.
  void confirm_round() {
    pending_ = round_.size();
    for (Handout& one : round_) {
      call({.headers = settlement_of(one)}, "/receipts/" + net::percent_encoded(one.receipt),
           [this, &one](const net::HttpOutcome& outcome) {
             const auto fault = fault_in(outcome);
             if (fault) {
               fault_ = {"a receipt was not taken: " + fault->words, fault->is_of_publication};
             } else {
               last_settled_ = one.fingerprint;
             }
             if (outcome && !says_too_many_calls(outcome) && outcome->status < 502) {
               one.receipt.clear();
             }
             if (--pending_ == 0) {
               std::erase_if(round_, [](const Handout& any) { return any.receipt.empty(); });
               end_round();
             }
           });
    }
  }

  void end_round() {
    const bool has_changed = poll_fault_.has_value() != fault_.has_value();
    poll_fault_ = fault_;
    if (has_changed && !is_probing_) {
      probe_timer_.start(0ms);
    }
    if (fault_) {
      inlet_.failed(fault_->words);
      return;
    }
    inlet_.succeeded();
    const Duration rest =
        lacks_messages_ ? std::max(poll_interval_, probe_interval_) : poll_interval_;
    inlet_.poll_in(has_backlog_ || width_ > 1 ? 0ms : rest);
  }

  bus::Bus& bus_;
  Clock& clock_;
  Inlet& inlet_;
  bus::Caller caller_;
  const bool polls_;
  const bool may_poll_in_parallel_;
  const Duration poll_interval_;
  const Duration probe_interval_;
  bus::Pacer pacer_;

  std::vector<Handout> round_;
  size_t width_ = 1;
  size_t pending_ = 0;  // polls, sends or receipts of the round
  Duration began_{};
  std::optional<Fault> fault_;

  bool has_backlog_ = false;
  size_t largest_ = 0;  // body of the last round
  Duration single_file_until_{};
  std::optional<uint64_t> last_settled_;

  // Whether each has ever been seen to work.
  bool has_answered_ = false;
  bool has_messages_ = false;
  bool has_health_ = false;
  bool lacks_messages_ = false;
  std::optional<Fault> poll_fault_;
  std::optional<Fault> health_fault_;
  bool is_probing_ = false;
  Timer probe_timer_;
};

}  // namespace

json::object read_whole_publication(Form& form) {
  json::object settings = read_publication_source(form);
  settings["poll"] = form.flag("poll", true);
  settings["push"] = form.flag("push", true);
  return settings;
}

const Kind& publication() {
  static const Kind kind{
      .name = "publication",
      .read_source = read_publication_source,
      .make_source = [](const Site& site, Inlet& inlet) -> std::unique_ptr<Source> {
        return std::make_unique<Publication>(site, inlet);
      },
      .has_endpoint = true};
  return kind;
}

}  // namespace waybill::connectors
