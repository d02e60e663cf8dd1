#include "cluster/requests.hpp"

#include "base/random.hpp"
#include "cluster/parcel.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::cluster {
namespace {

using engine::Hindrance;
using engine::Published;
using State = Caller::Question::State;

bool has_asked(const engine::Client& client, Request request) {
  const Caller* caller = Caller::of(client);
  return caller != nullptr && caller->question() && !caller->question()->is_abandoned &&
         caller->question()->request == request;
}

template <typename Value>
Result<Value> value_in(Result<Bytes> answer) {
  WAYBILL_TRY(answer);
  return Reader(*answer).read<Value>();
}

}  // namespace

Caller& Requests::caller_of(const Client& client) {
  if (!client.attachment) [[unlikely]] {
    Client& same = *context_.clients.at(client.id());
    same.attachment = std::make_unique<Caller>(board_, same);
  }
  return *Caller::of(client);
}

Conversation& Requests::conversation_of(Session& session) {
  if (!session.attachment) {
    session.attachment =
        std::make_unique<Conversation>(board_, caller_of(session.client()), session);
  }
  return *Conversation::of(session);
}

void Requests::await_arrival(Client& client, engine::Homes homes) {
  caller_of(client).last_homes = homes;
  for (; homes != 0; homes &= homes - 1) {
    board_.peers[std::countr_zero(homes)]->outbox().vouch_to(client);
  }
}

// Where its next message goes is not known yet, so a client waits for where its last one went.
Hindrance Requests::hindrance(const Client& client) {
  if (is_suspended()) {
    return Hindrance::cluster;
  }
  const Caller* caller = Caller::of(client);
  for (engine::Homes left = caller ? caller->last_homes : 0; left != 0; left &= left - 1) {
    Peer& peer = *board_.peers[std::countr_zero(left)];
    if (peer.outbox().room() == Room::full) {
      return Hindrance::disk;
    }
    if (peer.outbox().is_crowded()) {
      return peer.is_linked() ? Hindrance::busy : Hindrance::cluster;
    }
  }
  return Hindrance::none;
}

Result<> Requests::tell_main(const Client& client, Request request,
                             const std::function<void(Writer&)>& write_fields) {
  WAYBILL_TRY(caller_of(client).ask(request, Home::main, nullptr, write_fields));
  return {};
}

Result<> Requests::declare(const Client& client, const engine::ExchangeDeclaration& declaration) {
  return tell_main(client, Request::declare_exchange, [&](Writer& fields) {
    fields.text(declaration.name)
        .text(declaration.type)
        .values(declaration.durable, declaration.auto_delete, declaration.internal)
        .text(declaration.arguments.bytes());
  });
}

Result<> Requests::declare(const Client& client, const engine::QueueDeclaration& declaration,
                           bool reserved) {
  return tell_main(client, Request::declare_queue, [&](Writer& fields) {
    fields.text(declaration.name)
        .values(declaration.durable, declaration.exclusive, declaration.auto_delete)
        .text(declaration.arguments.bytes())
        .values(reserved);
  });
}

Result<> Requests::take_name(const Client& client, Bytes name) {
  return tell_main(client, Request::take_name, [&](Writer& fields) { fields.text(name); });
}

Result<> Requests::delete_exchange(const Client& client, Bytes name, bool if_unused) {
  return tell_main(client, Request::delete_exchange,
                   [&](Writer& fields) { fields.text(name).values(if_unused); });
}

Result<> Requests::change_binding(const Client& client,
                                  const engine::BindingDeclaration& declaration, bool binds) {
  return tell_main(client, Request::change_binding, [&](Writer& fields) {
    fields.text(declaration.source)
        .values(declaration.kind)
        .text(declaration.destination)
        .text(declaration.key)
        .text(declaration.arguments.bytes())
        .values(binds);
  });
}

Result<uint64_t> Requests::delete_queue(const Client& client, const Queue* queue, bool if_unused,
                                        bool if_empty) {
  if (queue == nullptr && !has_asked(client, Request::delete_queue)) {
    return 0;
  }
  return value_in<uint64_t>(caller_of(client).ask(
      Request::delete_queue, queue != nullptr ? queue->home() : Home::none, nullptr,
      [&](Writer& fields) { fields.values(queue->id(), if_unused, if_empty); }));
}

Result<engine::Census> Requests::census(const Client& client, const Queue& queue) {
  if (has_asked(client, Request::declare_queue)) {
    return engine::Census();  // it is new
  }
  return value_in<engine::Census>(caller_of(client).ask(
      Request::census, queue.home(), nullptr, [&](Writer& fields) { fields.values(queue.id()); }));
}

Result<uint64_t> Requests::purge(const Client& client, const Queue& queue) {
  return value_in<uint64_t>(caller_of(client).ask(
      Request::purge, queue.home(), nullptr, [&](Writer& fields) { fields.values(queue.id()); }));
}

Result<> Requests::consume(engine::Consumer& consumer, const Queue& queue) {
  Conversation& conversation = conversation_of(*consumer.session);
  Caller& caller = conversation.caller();
  WAYBILL_TRY(caller.ask(Request::consume, queue.home(), &conversation, [&](Writer& fields) {
    conversation.write_consumer(fields, consumer, queue);
  }));
  // The name has passed to another queue since it was asked.
  if (Reader(caller.question().value().fields.view()).id() != queue.id()) {
    caller.drop_question();
    return consume(consumer, queue);
  }
  caller.forget_question();
  conversation.send_window(queue.home());
  return {};
}

Result<engine::Got> Requests::get(Session& session, const Queue& queue, bool acknowledges) {
  Conversation& conversation = conversation_of(session);
  Caller& caller = conversation.caller();
  auto answer = caller.ask(Request::get, queue.home(), &conversation,
                           [&](Writer& fields) { fields.values(queue.id(), conversation.id()); });
  WAYBILL_TRY(answer);
  const bool has_message = !answer->empty();
  if (Reader fields(*answer); has_message) {
    conversation.take_got(caller.question().value().home, fields, acknowledges);
  }
  caller.forget_question();
  return has_message ? engine::Got::message : engine::Got::nothing;
}

Result<std::vector<Published>> Requests::commit(Session& session,
                                                const engine::Transaction& transaction, Home via) {
  Conversation& conversation = conversation_of(session);
  auto answer = conversation.caller().ask(Request::commit, via, &conversation, [&](Writer& fields) {
    fields.values(session.commits_whole());
    for (const engine::Transaction::Publish& publish : transaction.publishes) {
      fields.text(publish.message);
    }
  });
  WAYBILL_TRY(answer);
  std::vector<Published> each;
  for (Reader fields(*answer); !fields.at_end();) {
    each.push_back(fields.read<Published>());
  }
  conversation.caller().forget_question();
  return each;
}

Result<std::optional<Published>> Requests::publish(Session& session,
                                                   const engine::Publication& publication,
                                                   Home via) {
  if (via == Home::none) [[likely]] {
    Caller* caller = Caller::of(session.client());
    if (caller == nullptr || caller->may_publish_directly()) [[likely]] {
      return std::nullopt;
    }
    return std::unexpected(Error{Errc::pending});
  }
  Conversation& conversation = conversation_of(session);
  auto published = value_in<Published>(
      conversation.caller().ask(Request::publish, via, &conversation, [&](Writer& fields) {
        fields.values(conversation.id(), Marks::of(publication)).message(publication.message());
      }));
  WAYBILL_TRY(published);
  conversation.caller().forget_question();
  return *published;
}

Home Requests::publishing_via(const Client& client) const {
  return has_asked(client, Request::publish) ? Caller::of(client)->question().value().home
                                             : Home::none;
}

bool Requests::is_asking(const Client& client) const {
  const auto& question = Caller::of(client)->question();
  return question && question->state != State::answered;
}

std::string Requests::request_token(const Client& client) {
  std::string& token = caller_of(client).token;
  if (token.empty()) {
    token = random_token();
  }
  return token;
}

void Requests::end_request(const Client& client) {
  Caller& caller = *Caller::of(client);
  caller.token.clear();
  if (caller.question() && !is_asking(client)) {
    caller.drop_question();
  }
}

void Requests::cancel(const engine::Consumer& consumer) {
  if (Conversation* conversation = Conversation::of(*consumer.session)) {
    conversation->cancel(consumer.queue->home(), consumer.tag);
  }
}

void Requests::settle(Session& session, storage::HoldId delivery, engine::Outcome outcome) {
  if (Conversation* conversation = Conversation::of(session)) {
    conversation->settle(delivery, outcome, gate_);
  }
}

void Requests::note_credit(const engine::Consumer& consumer) {
  if (Conversation* conversation = Conversation::of(*consumer.session)) {
    conversation->send_credit(consumer);
  }
}

void Requests::note_name(const Client& client) {
  Caller::of(client)->send_name();
}

void Requests::note_window(Session& session) {
  Conversation::of(session)->send_windows();
}

void Requests::note_congestion(const Client& client) {
  Caller::of(client)->unsettle();
}

void Requests::secure(Client& client) {
  Caller::of(client)->secure();
}

void Requests::hold_back() {
  gate_ = context_.store.journal().demand_sync();
}

void Requests::take_for_client(Home home, Type type, Reader& fields) {
  if (type >= Type::delivery) [[likely]] {
    take_for_session(home, type, fields);
    return;
  }
  Caller* caller = find_in(board_.callers, fields.id());
  if (caller != nullptr && type == Type::answer) {
    caller->take_answer(fields);
  } else if (caller != nullptr && type == Type::secured) {
    caller->take_secured(home, fields.id());
  } else if (caller != nullptr) {
    Client::Connection& connection = caller->client().connection();
    caller->lose(home) ? connection.cut(fields.error()) : connection.expel(fields.error());
  }
}

void Requests::take_for_session(Home home, Type type, Reader& fields) {
  // If it has ended, its mirror is about to, and gives back what was on its way.
  Conversation* conversation = find_in(board_.conversations, fields.id());
  if (conversation == nullptr) {
    return;
  }
  Client& client = conversation->session().client();
  if (type == Type::delivery) [[likely]] {
    if (bursting_ != client.id()) {
      end_burst();
      bursting_ = client.id();
    }
    conversation->take_delivery(home, fields);
  } else if (type == Type::ran_dry) {
    conversation->take_dryness(home, fields);
  } else if (type == Type::cancelled) {
    conversation->take_cancellation(home, fields.text());
  } else {
    client.connection().time_out(conversation->session(), fields.error());
  }
}

void Requests::end_burst() {
  if (const Caller* caller = find_in(board_.callers, std::exchange(bursting_, 0))) {
    caller->client().burst_ended();
  }
}

void Requests::resubscribe(Home home) {
  for (const auto& [id, conversation] : board_.conversations) {
    conversation->return_to(home);
  }
}

void Requests::lose_stand_ins(Home home) {
  // Ending a client writes to the links of its mirrors, so all must have forgotten this one first.
  std::vector<uint64_t> doubtful;
  for (const auto& [id, caller] : board_.callers) {
    if (caller->lose(home)) {
      doubtful.push_back(id);
    }
  }
  for (const uint64_t id : doubtful) {
    if (const Caller* caller = find_in(board_.callers, id)) {
      caller->client().connection().cut(in_doubt());
    }
  }
}

void Requests::see_to_callers() {
  List<Caller> restless;
  restless.swap(board_.restless);
  while (!restless.empty()) {
    Caller& caller = restless.front();
    restless.pop_front();
    if (caller.see_to_it()) {
      caller.unsettle();
    }
  }
}

}  // namespace waybill::cluster
