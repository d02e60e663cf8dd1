// What a stand-in does for its client. requests.cpp writes these fields, and reads the answers.
#include "cluster/parcel.hpp"
#include "cluster/stand_in.hpp"
#include "engine/remains.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::cluster {
namespace {

std::unexpected<Error> not_yet() {
  return std::unexpected(Error{Errc::pending});
}

std::unexpected<Error> session_ended() {
  return fail(Errc::forced, "the session has ended");
}

}  // namespace

Result<> StandIn::carry_out(Request request, Reader& fields, Writer& answer) {
  if (request < Request::delete_queue) {
    return change_definitions(request, fields);
  }
  if (names_queue(request)) {
    return use_queue(request, find_in(lobby_.context.queues, fields.id()), fields, answer);
  }
  if (request == Request::commit) {
    auto committed = commit(fields, answer);
    if (committed || committed.error().code != Errc::pending) {
      commit_progress_ = 0;
      committing_.reset();
    }
    return committed;
  }
  Mirror* mirror = find_in(lobby_.mirrors, fields.id());
  if (mirror == nullptr) {
    return session_ended();
  }
  fields.read<Marks>().put_on(publication_);
  auto published = publish(*mirror, fields.message());
  Marks().put_on(publication_);
  WAYBILL_TRY(published);
  answer.values(*published);
  return {};
}

Result<> StandIn::change_definitions(Request request, Reader& fields) {
  engine::VirtualHost& host = client_.host();
  if (request == Request::declare_exchange) {
    const engine::ExchangeDeclaration exchange{fields.text(), fields.text(), fields.flag(),
                                               fields.flag(), fields.flag(), Table(fields.text())};
    WAYBILL_TRY(host.declare_exchange(exchange, &client_));
  } else if (request == Request::declare_queue) {
    const engine::QueueDeclaration queue{fields.text(), fields.flag(), fields.flag(), fields.flag(),
                                         Table(fields.text())};
    WAYBILL_TRY(host.declare_queue(queue, &client_, fields.flag()));
  } else if (request == Request::take_name) {
    WAYBILL_TRY(client_.take_name(fields.text()));
  } else if (request == Request::delete_exchange) {
    const Bytes name = fields.text();
    WAYBILL_TRY(host.delete_exchange(name, &client_, fields.flag()));
  } else {
    const engine::BindingDeclaration binding{fields.text(),
                                             fields.read<engine::Destination::Kind>(),
                                             fields.text(), fields.text(), Table(fields.text())};
    WAYBILL_TRY(fields.flag() ? host.bind(binding, &client_) : host.unbind(binding, &client_));
  }
  return {};
}

Result<> StandIn::use_queue(Request request, engine::Queue* queue, Reader& fields, Writer& answer) {
  if (request == Request::delete_queue || request == Request::purge) {
    return empty_queue(request, queue, fields, answer);
  }
  if (request == Request::census) {
    answer.values(queue->take_census(client_).value());
    return {};
  }
  Mirror* mirror = find_in(lobby_.mirrors, fields.id());
  if (mirror == nullptr) {
    return session_ended();
  }
  if (request == Request::get) {
    return mirror->get(*queue, answer);
  }
  auto tag = mirror->subscribe(queue, fields, false);
  WAYBILL_TRY(tag);
  mirror->session().set_window(0);  // until the client's own session has the consumer
  answer.text(*tag);
  return {};
}

// The answer waits until the duplicate filter would take the same messages again.
Result<> StandIn::empty_queue(Request request, engine::Queue* queue, Reader& fields,
                              Writer& answer) {
  engine::Context& context = lobby_.context;
  if (!emptied_ && request == Request::purge) {
    has_rejected_ |= queue->has_filtered();
    emptied_ = queue->purge(client_.user_name());
  } else if (!emptied_) {
    const bool if_unused = fields.flag();
    has_rejected_ |= queue->has_filtered();
    auto count =
        client_.host().delete_queue(std::string(queue->name()), &client_, if_unused, fields.flag());
    WAYBILL_TRY(count);
    emptied_ = *count;
  }
  if (has_rejected_ && engine::Remains::concern_filter(context)) {
    context.screened_clients.push_back(client_.id());
    return not_yet();
  }
  if (std::exchange(has_rejected_, false)) {
    await_outboxes();
  }
  answer.values(std::exchange(emptied_, std::nullopt).value());
  return {};
}

Result<engine::Published> StandIn::publish(Mirror& mirror, const Message& message) {
  if (client_.admit(message.encoded_size()) != engine::Hindrance::none) {
    return not_yet();
  }
  WAYBILL_TRY(publication_.take(message));
  auto published = mirror.session().publish(publication_, false);
  return published && published->waits ? not_yet() : published;
}

Result<> StandIn::commit(Reader& fields, Writer& answer) {
  if (!committing_) {
    committing_ = std::make_unique<Mirror>(*this, 0, 0);
  }
  engine::Session& session = committing_->session();
  session.start_transactions(fields.flag());
  const size_t size = fields.rest().size();
  for (fields.bytes(commit_progress_); !fields.at_end();
       commit_progress_ = size - fields.rest().size()) {
    WAYBILL_TRY(publish(*committing_, fields.message()));
  }
  if (client_.admit(size) != engine::Hindrance::none) {
    return not_yet();
  }
  if (session.commits_whole() && !session.has_room_for_commit()) {
    return fail(Errc::precondition_failed, "the transaction does not fit into one of its queues");
  }
  std::vector<engine::Published> each;
  WAYBILL_TRY(session.commit(&each));
  for (const engine::Published& published : each) {
    answer.values(published);
  }
  return {};
}

}  // namespace waybill::cluster
