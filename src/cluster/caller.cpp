#include "cluster/caller.hpp"

#include "cluster/conversation.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::cluster {

using State = Caller::Question::State;

Error in_doubt() {
  return {Errc::forced, "a journal has moved, so what this connection did last is in doubt"};
}

Caller::Caller(Switchboard& board, engine::Client& client)
    : board_(board), client_(client), stays_(board.peers.size()) {
  board.callers[client.id()] = this;
}

Caller::~Caller() {
  board_.callers.erase(client_.id());
  for (size_t home = 0; home < stays_.size(); ++home) {
    if (stays_[home].secured) {
      board_.peers[home]->frame(Type::leave).values(client_.id());
    }
  }
}

Result<Bytes> Caller::ask(Request request, Home home, Conversation* conversation,
                          const std::function<void(Writer&)>& write_fields) {
  if (question_ && question_->state == State::answered) {
    // One frame of a client's may ask for several queues. A deleted one cannot be named again.
    Buffer again;
    if (Writer fields(again); request < Request::consume && request != Request::delete_queue) {
      write_fields(fields);
    }
    if (question_->request == request && question_->conversation == conversation &&
        (again.empty() || again.view() == question_->fields.view())) {
      if (question_->answer) {
        return Bytes(*question_->answer);
      }
      return std::unexpected(std::exchange(question_, std::nullopt).value().answer.error());
    }
    drop_question();
  }
  if (!question_) {
    Writer fields(question_.emplace(Question{request, home, conversation}).fields);
    write_fields(fields);
    unsettle();
  }
  return std::unexpected(Error{Errc::pending});
}

// It follows all that the client has published, so that its answer counts those messages.
bool Caller::send_question() {
  Question& question = question_.value();
  if (std::exchange(has_rejected_, false)) {
    secure();
    path_ = Home::none;
  }
  const bool follows_its_like = question.request == Request::publish && path_ == question.home;
  if (!board_.peer(question.home).takes_work() ||
      (!follows_its_like && !client_.has_all_promised())) {
    return false;
  }
  Peer& peer = question.conversation != nullptr ? question.conversation->open(question.home)
                                                : enter(question.home);
  peer.frame(Type::question).values(client_.id(), question.request).raw(question.fields.view());
  question.state = State::sent;
  path_ = question.request == Request::publish ? question.home : Home::none;
  return true;
}

void Caller::take_answer(Reader& fields) {
  if (!question_) {
    return;
  }
  const auto verdict = fields.read<Verdict>();
  Question& question = *question_;
  question.state = State::answered;
  if (verdict == Verdict::done) {
    question.answer = std::string(fields.rest());
  } else if (verdict == Verdict::failed) {
    question.answer = std::unexpected(fields.error());
  }
  if (verdict == Verdict::done && question.request == Request::publish &&
      fields.read<engine::Published>().journaled) {
    note_change(question.home);
    secure();
  }
  if (verdict == Verdict::gone || question.is_abandoned) {
    question_.reset();
  }
  client_.resume();
}

void Caller::drop_question() {
  const auto dropped = std::exchange(question_, std::nullopt);
  if (dropped && dropped->conversation != nullptr && dropped->state == State::answered &&
      dropped->answer) {
    dropped->conversation->undo(dropped->request, dropped->home, Reader(*dropped->answer));
  }
}

void Caller::abandon_question_of(const Conversation& conversation) {
  if (!question_ || question_->conversation != &conversation) {
    return;
  }
  question_->conversation = nullptr;
  question_->is_abandoned = true;
  if (question_->state != State::sent) {
    question_.reset();
    client_.resume();
  }
}

bool Caller::leave_path() {
  awaits_path_ = !client_.has_all_promised();
  if (awaits_path_) {
    unsettle();
  } else {
    path_ = Home::none;
  }
  return !awaits_path_;
}

Peer& Caller::enter(Home home) {
  Peer& peer = board_.peer(home);
  Stay& stay = stays_[std::to_underlying(home)];
  if (!stay.secured) {
    stay = {std::make_shared<uint64_t>()};
    peer.frame(Type::enter)
        .values(client_.id())
        .text(client_.user_name())
        .text(client_.host().name());
    if (!client_.name().empty()) {
      send_name(peer);
    }
    unsettle();  // it may be congested
  }
  return peer;
}

void Caller::send_name() {
  for (size_t home = 0; home < stays_.size(); ++home) {
    if (stays_[home].secured) {
      send_name(*board_.peers[home]);
      stays_[home].has_changed = true;
    }
  }
}

void Caller::send_name(Peer& peer) {
  peer.frame(Type::name).values(client_.id(), client_.has_taken_name()).text(client_.name());
}

void Caller::note_void_settlement() {
  has_void_settlement_ = true;
  unsettle();
}

void Caller::secure() {
  if (has_void_settlement_) {
    is_doomed_ = true;
    client_.rely_on(std::make_shared<uint64_t>(), 1);
  }
  for (size_t home = 0; home < stays_.size(); ++home) {
    if (Stay& stay = stays_[home]; std::exchange(stay.has_changed, false)) {
      board_.peers[home]->frame(Type::secure).values(client_.id(), ++stay.asked);
      client_.rely_on(stay.secured, stay.asked);
    }
  }
}

void Caller::take_secured(Home home, uint64_t number) {
  if (const Stay& stay = stays_[std::to_underlying(home)]; stay.secured) {
    *stay.secured = number;
  }
}

bool Caller::lose(Home home) {
  const Stay stay = std::exchange(stays_[std::to_underlying(home)], {});
  bool is_in_doubt = stay.secured && *stay.secured < stay.asked;
  for (const engine::Session& session : client_.sessions()) {
    Conversation* conversation = Conversation::of(session);
    is_in_doubt |= conversation != nullptr && conversation->lose(home);
  }
  if (!question_ || question_->home != home || question_->state == State::unsent) {
    return is_in_doubt;
  }
  const Request request = question_->request;
  if (request >= Request::publish) {
    is_in_doubt |= question_->state == State::sent;
  } else if (question_->is_abandoned) {
    question_.reset();
    client_.resume();
  } else if (question_->state == State::sent || request >= Request::consume) {
    question_->state = State::unsent;
    unsettle();
  }
  return is_in_doubt;
}

void Caller::unsettle() {
  if (!is_linked()) {
    board_.restless.push_back(*this);
  }
}

bool Caller::see_to_it() {
  has_void_settlement_ = false;
  if (std::exchange(is_doomed_, false)) {
    client_.connection().cut(in_doubt());
    return false;
  }
  const bool asks = question_ && question_->state == State::unsent && !send_question();
  const bool is_congested = client_.is_congested();
  for (size_t home = 0; home < stays_.size(); ++home) {
    Stay& stay = stays_[home];
    if (stay.secured && std::exchange(stay.is_congested, is_congested) != is_congested) {
      board_.peers[home]->frame(Type::congestion).values(client_.id(), is_congested);
    }
  }
  if (awaits_path_ && client_.has_all_promised()) {
    awaits_path_ = false;
    client_.resume();
  }
  return asks || awaits_path_;
}

}  // namespace waybill::cluster
