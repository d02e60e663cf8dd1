#include "api/schedules.hpp"

#include "api/peers.hpp"
#include "schedules/scheduler.hpp"

namespace waybill::api {
namespace {

constexpr Duration expiry_patience = 1min;

// Of the journals that have answered so far.
struct Expiries {
  void add(const std::string& journal, const std::optional<net::HttpResponse>& answer) {
    if (!answer || answer->status != 200) {
      error = journal + (answer ? ": " + answer->body : " does not answer");
    } else {
      const json::value figures = parse_own_json(answer->body);
      deleted += figures.at(0).to_number<uint64_t>();
      kept += figures.at(1).to_number<uint64_t>();
    }
    if (--awaited > 0) {
      return;
    }
    done(error ? Result<json::object>(fail(Errc::io, "{}", *error))
               : json::object{{"bytes_freed", deleted}, {"bytes_kept", kept}});
  }

  std::function<void(Result<json::object>)> done;
  size_t awaited = 1;
  uint64_t deleted = 0;
  uint64_t kept = 0;
  std::optional<std::string> error;
};

}  // namespace

void add_to_schedule(Server& server, definitions::Item& item) {
  item["state"] = server.scheduler->state_of(std::string(text_at(item, "name")));
}

Result<> list_schedules(const CallRef& call) {
  json::array all;
  for (definitions::Item& item : definitions::all_schedules(call->engine())) {
    definitions::schedules().hide_secrets(item);
    add_to_schedule(call->server(), item);
    all.emplace_back(std::move(item));
  }
  call->respond(200, all);
  return {};
}

Result<> run_schedule(const CallRef& call) {
  const Bytes name = *call->parameter("name");
  WAYBILL_TRY(call->server().scheduler->run_now(name));
  call->commit(202, call->server().scheduler->state_of(name));
  return {};
}

Result<> download_backup(const CallRef& call) {
  if (call->request().method == "HEAD") {
    return fail(Errc::malformed, "a backup has no size until it is taken; use GET");
  }
  call->audit();
  call->server().scheduler->send_backup({call, &call->http()},
                                        [call](const Error& error) { call->refuse(error); });
  return {};
}

void expire_own_journeys(Server& server, std::function<void(net::HttpResponse)> reply) {
  trace::Store& store = server.tracer().store();
  store.expire([&store, reply = std::move(reply)](uint64_t deleted) {
    const trace::Store::Status status = store.status();
    reply({.status = status.error ? 503U : 200U,
           .body = status.error.value_or(fmt::format("[{},{}]", deleted, status.bytes))});
  });
}

void expire_journeys(Server& server, std::function<void(Result<json::object>)> done) {
  const auto expiries = std::make_shared<Expiries>(Expiries{std::move(done)});
  Peers* peers = server.peers();
  if (peers == nullptr) {
    expire_own_journeys(server, [expiries](auto answer) { expiries->add("the store", answer); });
    return;
  }
  expiries->awaited = peers->journal_count();
  for (const Peers::Peer& journal : peers->all(Among::journals)) {
    const auto take = [expiries, label = journal.label()](const auto& answer) {
      expiries->add(label, answer);
    };
    peers->reach(journal.home, [peers, take](const std::optional<Peers::Peer>& peer) {
      if (peer) {
        peers->ask(*peer, std::string(expiry_question), expiry_patience, take);
      } else {
        take(std::optional<net::HttpResponse>());
      }
    });
  }
}

}  // namespace waybill::api
