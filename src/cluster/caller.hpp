// One of this engine's clients, as far as it deals with other engines. Each journal that it uses
// keeps a stand-in for it, for as long as the link lasts. The engine's thread only.
#pragma once

#include "cluster/peer.hpp"
#include "engine/session.hpp"

namespace waybill::cluster {

class Caller;
class Conversation;

// What an engine's callers share.
struct Switchboard {
  Peer& peer(Home home) const { return *peers[std::to_underlying(home)]; }

  Peers& peers;
  boost::unordered_flat_map<uint64_t, Caller*> callers;  // by client
  boost::unordered_flat_map<uint64_t, Conversation*> conversations;
  List<Caller> restless;  // they have something to see to when the turn ends
  uint64_t next_conversation = 1;
};

class Caller final : public engine::Attachment, public Link<Caller> {
 public:
  struct Question {
    enum class State : uint8_t { unsent, sent, answered };

    Request request;
    Home home;
    Conversation* conversation = nullptr;  // if it is a session's
    Buffer fields;
    State state = State::unsent;
    bool is_abandoned = false;  // its session has ended
    Result<std::string> answer;
  };

  Caller(Switchboard& board, engine::Client& client);
  ~Caller() override;

  static Caller* of(const engine::Client& client) {
    return static_cast<Caller*>(client.attachment.get());
  }
  engine::Client& client() const { return client_; }

  // The answer, if this repeats the question that it is for. Else it fails with `pending`, and asks
  // unless another question is open.
  Result<Bytes> ask(Request request, Home home, Conversation* conversation,
                    const std::function<void(Writer&)>& write_fields);
  const std::optional<Question>& question() const { return question_; }
  // The answer has been acted on.
  void forget_question() { question_.reset(); }
  // Undoes what an answer that nobody has read gave the client.
  void drop_question();
  void abandon_question_of(const Conversation& conversation);
  void take_answer(Reader& fields);

  // Whether a publish may go into the outboxes without passing those that another engine has taken.
  // If not, the client is resumed when it may.
  bool may_publish_directly() { return path_ == Home::none || leave_path(); }

  // The journal's link, with the stand-in in place. It must be linked.
  Peer& enter(Home home);
  // To every stand-in.
  void send_name();
  // The stand-in has been told of something that may have to reach the disk.
  void note_change(Home home) { stays_[std::to_underlying(home)].has_changed = true; }
  // What it asks next must see where a rejected message has gone.
  void note_rejection() { has_rejected_ = true; }
  // It has settled a message that is back in its queue already.
  void note_void_settlement();
  void secure();
  void take_secured(Home home, uint64_t number);

  // The stand-in has gone. Returns whether the client may have been promised what is now in doubt.
  bool lose(Home home);

  void unsettle();
  // Returns whether it has to be called again. It may end the client.
  bool see_to_it();

  std::string token;
  engine::Homes last_homes = 0;  // of its latest publish

 private:
  struct Stay {
    std::shared_ptr<uint64_t> secured;  // null until it has entered
    uint64_t asked = 0;
    bool has_changed = false;
    bool is_congested = false;
  };

  void send_name(Peer& peer);
  bool send_question();
  bool leave_path();

  Switchboard& board_;
  engine::Client& client_;
  std::vector<Stay> stays_;
  std::optional<Question> question_;
  Home path_ = Home::none;  // the engine that took its latest publish
  bool awaits_path_ = false;
  bool has_rejected_ = false;
  bool has_void_settlement_ = false;  // in this turn
  bool is_doomed_ = false;
};

// Why a client is cut off.
Error in_doubt();

}  // namespace waybill::cluster
