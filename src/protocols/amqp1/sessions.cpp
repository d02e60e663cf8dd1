#include "protocols/amqp1/sessions.hpp"

#include "protocols/amqp1/source.hpp"

namespace waybill::amqp1 {
namespace {

bool is_pending(const Result<>& result) {
  return !result && result.error().code == Errc::pending;
}

}  // namespace

Result<Step> Sessions::take(const Frame& frame) {
  const bool is_routine = frame.what == Descriptor::transfer ||
                          frame.what == Descriptor::disposition || frame.what == Descriptor::flow;
  if (intake_.has_waiting() && !(is_routine && intake_.may_be_overtaken())) [[unlikely]] {
    return Step::wait;
  }
  if (frame.what == Descriptor::begin) {
    WAYBILL_TRY(begin(frame));
    return Step::done;
  }
  Session* session = find_in(sessions_, frame.channel);
  if (session == nullptr) [[unlikely]] {
    return fail(Errc::bad_channel, "no session has begun on channel {}", frame.channel);
  }
  if (frame.what == Descriptor::transfer) {
    WAYBILL_TRY(transfer(*session, frame));
    return Step::done;
  }
  if (!is_routine) {
    wire_.context().run_queues();  // its answer must follow from all that came before it
  }
  return wire_.request([&] { return take_request(*session, frame); });
}

Result<Step> Sessions::take_request(Session& session, const Frame& frame) {
  if (frame.what == Descriptor::disposition) {
    WAYBILL_TRY(dispose(frame));
  } else if (frame.what == Descriptor::flow) {
    WAYBILL_TRY(flow(session, frame));
  } else if (frame.what == Descriptor::attach) {
    WAYBILL_TRY(attach(session, frame));
  } else if (frame.what == Descriptor::detach) {
    WAYBILL_TRY(detach(session, frame));
  } else {
    WAYBILL_TRY(end(session, frame));
  }
  return Step::done;
}

Result<> Sessions::begin(const Frame& frame) {
  if (sessions_.contains(frame.channel) || !Items(frame.performative).next().is_null()) {
    return fail(Errc::bad_channel, "the begin on channel {} is a second one, or answers none",
                frame.channel);
  }
  Driver& driver = wire_.driver();
  WAYBILL_TRY(driver.feed(frame));
  sessions_.emplace(frame.channel, std::make_unique<Session>(driver.begun()));
  driver.begin(driver.begun());
  return {};
}

Result<> Sessions::end(Session& session, const Frame& frame) {
  for (const auto& [handle, attached] : session.links) {
    if (auto finished = finish(attached, false); is_pending(finished)) {
      return finished;
    }
  }
  WAYBILL_TRY(wire_.driver().feed(frame));
  wire_.hold_receipt();
  for (const auto& [handle, attached] : session.links) {
    release(attached);
  }
  wire_.driver().end(session.session);
  sessions_.erase(frame.channel);
  return {};
}

Result<Sessions::Attached*> Sessions::find_link(Session& session, uint32_t handle) {
  const auto found = session.links.find(handle);
  if (found == session.links.end()) [[unlikely]] {
    return fail(Errc::bad_channel, "no link is attached with handle {}", handle);
  }
  return &found->second;
}

Result<> Sessions::attach(Session& session, const Frame& frame) {
  const Attach attach(frame);
  // Proton has handles as signed numbers.
  if (session.links.contains(attach.handle) || attach.handle > INT32_MAX) {
    return fail(Errc::bad_channel, "handle {} is in use, or too high", attach.handle);
  }
  if (link_count_ >= most_links) {
    return fail(Errc::not_allowed, "this connection has {} links already", most_links);
  }
  if (!attaching_) {
    WAYBILL_TRY(wire_.check_room_for_channel());
    attaching_ = attach.is_receiver
                     ? Attached{.outlet = std::make_shared<Outlet>(wire_, session.window)}
                     : Attached{.inlet = std::make_unique<Inlet>(wire_, transactions_)};
  }
  Result<> prepared = attaching_->link().prepare(attach);
  if (is_pending(prepared)) {
    return prepared;
  }
  WAYBILL_TRY(wire_.driver().feed(frame));
  if (wire_.driver().attached() == nullptr) {
    return fail(Errc::malformed, "the attach with handle {} cannot be read", attach.handle);
  }
  const auto added = session.links.emplace(attach.handle, *std::exchange(attaching_, {}));
  ++link_count_;
  added.first->second.link().answer(wire_.driver().attached(), attach, prepared);
  return {};
}

Result<> Sessions::finish(const Attached& attached, bool closes) {
  if (attached.inlet && attached.inlet->has_unsettled()) {
    intake_.settle_all();
  }
  return attached.link().finish(closes);
}

Result<> Sessions::detach(Session& session, const Frame& frame) {
  const auto [handle, closed] = fields_of<2>(frame.performative);
  auto attached = find_link(session, handle.uint32());
  WAYBILL_TRY(attached);
  Result<> finished = finish(**attached, closed.is_true());
  if (is_pending(finished)) {
    return finished;
  }
  WAYBILL_TRY(wire_.driver().feed(frame));
  wire_.hold_receipt();
  Endpoint& link = (*attached)->link();
  const auto why = finished ? std::nullopt : std::optional(Condition::of(finished.error()));
  link.detach(closed.is_true(), why ? &*why : nullptr);
  release(**attached);
  session.links.erase(handle.uint32());
  return {};
}

// Proton keeps a link with half a message until the connection ends, so that one still counts.
void Sessions::release(const Attached& attached) {
  link_count_ -= attached.outlet && attached.outlet->is_amid_message() ? 0 : 1;
  wire_.driver().release(attached.link().get());
}

Result<> Sessions::flow(Session& session, const Frame& frame) {
  const Flow flow(frame);
  Outlet* outlet = nullptr;
  if (flow.handle) {
    auto attached = find_link(session, *flow.handle);
    WAYBILL_TRY(attached);
    outlet = (*attached)->outlet.get();
  }
  // Proton must never have less credit or room than the outlet counts on.
  WAYBILL_TRY(wire_.driver().feed(frame));
  const bool was_shut = session.window.room == 0;
  session.window.update(flow);
  Result<> taken = outlet != nullptr ? outlet->take_flow(flow) : Result<>();
  if (outlet != nullptr) {
    outlet->catch_up();
  }
  // In turn, or one link could keep a small window to itself.
  auto next = session.links.lower_bound(session.next_to_send);
  for (size_t left = was_shut ? session.links.size() : 0; left > 0 && session.window.room > 0;
       --left, ++next) {
    next = next == session.links.end() ? session.links.begin() : next;
    session.next_to_send = next->first + 1;
    if (next->second.outlet) {
      next->second.outlet->catch_up();
    }
  }
  return taken;
}

Result<> Sessions::transfer(Session& session, const Frame& frame) {
  const uint32_t handle = Items(frame.performative).next().uint32();
  auto attached = find_link(session, handle);
  WAYBILL_TRY(attached);
  if (!(*attached)->inlet) [[unlikely]] {
    return fail(Errc::unexpected_frame, "a transfer came on handle {}, which receives", handle);
  }
  auto arrival = (*attached)->inlet->take(frame);
  WAYBILL_TRY(arrival);
  if (*arrival) {
    intake_.take(std::move(**arrival));
  }
  return {};
}

Result<> Sessions::dispose(const Frame& frame) {
  auto [is_receiver, first, last, settled, state] = fields_of<5>(frame.performative);
  if (!is_receiver.is_true()) {
    return {};  // a sender that settles early is answered all the same
  }
  Outlet::Disposition disposition{.is_settled = settled.is_true()};
  if (state.described() == Descriptor::transactional_state) {
    const auto [id, outcome] = fields_of<2>(state);
    disposition.transaction = transactions_.find(id.data);
    // Its coordinator may have gone a moment ago, which rolled it back.
    state = disposition.transaction != nullptr ? outcome : Value();
  }
  disposition.outcome = outcome_of(state);
  disposition.state = state.described();
  wire_.driver().flush();  // so that Proton has forgotten those that are settled already
  WAYBILL_TRY(wire_.driver().feed(frame));
  // A rejection delivers from inside, and that may write.
  const auto fed = wire_.driver().deliveries();
  boost::container::small_vector<pn_delivery_t*, 8> deliveries(fed.begin(), fed.end());
  std::ranges::sort(deliveries, {}, Driver::tag_of);
  for (pn_delivery_t* delivery : deliveries) {
    if (Endpoint* owner = Driver::owner_of(delivery)) {
      WAYBILL_TRY(static_cast<Outlet*>(owner)->dispose(delivery, disposition));
    }
  }
  return {};
}

bool Sessions::has_settled_durably() const {
  return std::ranges::any_of(wire_.client().sessions(), &engine::Session::has_settled_durably);
}

void Sessions::clear() {
  intake_.clear();
  transactions_.clear();
  attaching_.reset();
  sessions_.clear();
}

}  // namespace waybill::amqp1
