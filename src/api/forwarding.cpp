#include "api/forwarding.hpp"

#include <fmt/format.h>

#include "api/handlers.hpp"
#include "api/peers.hpp"
#include "api/relay.hpp"
#include "api/surveys.hpp"
#include "api/view.hpp"

namespace waybill::api {
namespace {

using engine::Home;
using net::HttpResponse;
using Peer = Peers::Peer;

constexpr Duration patience_for_all = 5s;
// It is the end of its link that tells of an engine's death. A job may be awaited for minutes.
constexpr Duration patience_for_one = 10min;

// What some engines have said.
struct Round {
  void miss(const Peer& peer) {
    silent.push_back(peer.label());
    absent |= peer.home != Home::none ? engine::Homes{1} << std::to_underlying(peer.home) : 0;
  }
  std::string names() const { return fmt::to_string(fmt::join(silent, ", ")); }
  Error regret() const {
    return {Errc::io, fmt::format("there is no answer from {}; try again in a moment", names())};
  }
  void mark(Call& call) const {
    if (!silent.empty()) {
      call.response_headers.emplace_back(incomplete_header, names());
    }
  }

  std::vector<HttpResponse> answers;
  std::vector<std::string> silent;
  engine::Homes absent = 0;
};

// A refusal of the caller that the main engine did not share is of one that lags behind it.
void ask_each(const CallRef& call, const std::vector<Peer>& peers, const Brief& brief,
              std::function<void(Round)> done) {
  struct Pending {
    std::vector<std::optional<HttpResponse>> answers;
    size_t awaited;
  };
  const auto pending = std::make_shared<Pending>(
      Pending{std::vector<std::optional<HttpResponse>>(peers.size()), peers.size()});
  const auto finish = [pending, peers, brief, done = std::move(done)] {
    Round round;
    for (size_t at = 0; at < peers.size(); ++at) {
      auto& answer = pending->answers[at];
      if (answer && (brief.part == Brief::Part::whole || answer->status == 200)) {
        round.answers.push_back(std::move(*answer));
      } else {
        round.miss(peers[at]);
      }
    }
    done(std::move(round));
  };
  const std::string question = question_for(*call, brief);
  for (size_t at = 0; at < peers.size(); ++at) {
    call->server().peers()->ask(peers[at], question, patience_for_all,
                                [pending, at, finish](std::optional<HttpResponse> answer) {
                                  pending->answers[at] = std::move(answer);
                                  if (--pending->awaited == 0) {
                                    finish();
                                  }
                                });
  }
  if (peers.empty()) {
    finish();
  }
}

void pass_on(const CallRef& call, HttpResponse answer) {
  const auto audit =
      std::ranges::find(answer.headers, audit_header, &net::HttpHeaders::value_type::first);
  if (audit == answer.headers.end()) {
    call->http().respond(std::move(answer));
    return;
  }
  call->server().audit_log().record(call->user().name, call->request().peer.host, audit->second);
  answer.headers.erase(audit);
  call->server().desk().when_defined(
      [call, answer = std::move(answer)]() mutable { call->http().respond(std::move(answer)); });
}

void ask_home(const CallRef& call, Home home) {
  const auto take = [call, home](std::optional<HttpResponse> answer) {
    if (answer) {
      pass_on(call, std::move(*answer));
    } else {
      call->refuse({Errc::io, fmt::format("journal {} went away before it answered, and may have "
                                          "done this or not",
                                          std::to_underlying(home))});
    }
  };
  call->server().peers()->reach(home, [call, home, take](const std::optional<Peer>& peer) {
    if (!peer) {
      call->refuse({Errc::io, fmt::format("this is in journal {}, which no node serves just now; "
                                          "try again in a moment",
                                          std::to_underlying(home))});
    } else if (!call->http().is_abandoned()) {
      call->server().peers()->ask(*peer, question_for(*call, {}, serialize_json(call->body)),
                                  patience_for_one, take);
    }
  });
}

// Of the answers of all who might have the thing: a refusal, or else a change, or else a success.
void ask_holder(const CallRef& call, const std::vector<Peer>& peers) {
  ask_each(call, peers, {}, [call](Round round) {
    const auto best = std::ranges::max_element(round.answers, {}, [](const HttpResponse& answer) {
      return std::tuple(answer.status != 404, answer.status,
                        net::find_header(answer.headers, audit_header).has_value());
    });
    const bool needs_all = call->parameters().contains("user");
    if (best == round.answers.end() || (best->status == 404 && !round.silent.empty())) {
      call->refuse(round.regret());
      return;
    }
    if (needs_all && best->status < 300 && !round.silent.empty()) {
      best->status = 503;
      best->body =
          serialize_json({{"error", "service_unavailable"}, {"reason", round.regret().text}});
    }
    pass_on(call, std::move(*best));
  });
}

// The main engine is asked last, since it lists the queues of the journals that are absent.
void gather_rows(const CallRef& call, std::vector<Peer> peers) {
  const Peer main = peers.front();
  peers.erase(peers.begin());
  ask_each(call, peers, {Brief::Part::rows}, [call, main](Round others) {
    const std::string question = question_for(*call, {Brief::Part::rows, others.absent});
    call->server().peers()->ask(
        main, question, patience_for_one,
        [call, round = std::move(others)](std::optional<HttpResponse> own) mutable {
          if (!own || own->status != 200) {
            call->http().respond(std::move(own).value_or(HttpResponse{.status = 503}));
            return;
          }
          std::vector<Bytes> parts{own->body};
          for (const HttpResponse& answer : round.answers) {
            parts.emplace_back(answer.body);
          }
          round.mark(*call);
          if (const auto merged = respond_with_merged(*call, parts); !merged) {
            call->refuse(merged.error());
          }
        });
  });
}

void take_survey(const CallRef& call, const Spread& spread, void (*run_here)(const CallRef&)) {
  Peers& peers = *call->server().peers();
  ask_each(call, peers.all(spread.among), {Brief::Part::survey},
           [call, spread, run_here, &peers](const Round& round) {
             if (spread.counts == Counts::needed && !round.silent.empty()) {
               call->refuse(round.regret());
               return;
             }
             json::value sum = json::object();
             for (const HttpResponse& answer : round.answers) {
               add_up(sum, parse_own_json(answer.body));
             }
             call->survey = std::move(sum.as_object());
             round.mark(*call);
             if (spread.counts == Counts::unused) {
               run_here(call);
             } else {
               peers.count_queues([call, run_here] { run_here(call); });
             }
           });
}

Home home_of(const Call& call, Reach reach) {
  if (reach == Reach::job) {
    return home_of_job(call);
  }
  const engine::Queue* queue =
      call.host().find_queue(call.parameter("name").value_or(aliveness_queue));
  return queue != nullptr ? queue->home() : Home::main;
}

}  // namespace

void spread(const CallRef& call, void (*run_here)(const CallRef&)) {
  const Spread spread = spread_of(call->route());
  const Peers& peers = *call->server().peers();
  const bool applies =
      spread.only_with.front().empty() || std::ranges::any_of(spread.only_with, [&](Bytes flag) {
        return !flag.empty() && call->query_flag(flag) == true;
      });
  switch (applies ? spread.reach : Reach::main) {
    case Reach::main:
      return run_here(call);
    case Reach::queue:
    case Reach::job: {
      const Home home = home_of(*call, spread.reach);
      const bool is_other = home != Home::main && std::to_underlying(home) < peers.journal_count();
      return is_other ? ask_home(call, home) : run_here(call);
    }
    case Reach::holder:
      return ask_holder(call, peers.all(spread.among));
    case Reach::rows:
      return gather_rows(call, peers.all(spread.among));
    case Reach::survey:
      return take_survey(call, spread, run_here);
  }
}

}  // namespace waybill::api
