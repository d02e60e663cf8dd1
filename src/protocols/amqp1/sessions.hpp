// An open connection's sessions and links, and the frames that are theirs. The engine's thread
// only.
#pragma once

#include "protocols/amqp1/intake.hpp"
#include "protocols/amqp1/outlet.hpp"

namespace waybill::amqp1 {

class Sessions {
 public:
  static constexpr size_t most_links = 4096;

  explicit Sessions(Wire& wire) : wire_(wire), transactions_(wire), intake_(wire) {}
  ~Sessions() { clear(); }

  // A failure ends the connection.
  Result<Step> take(const Frame& frame);
  Intake& intake() { return intake_; }

  // Returns whether a consumer has settled anything that is on disk.
  bool has_settled_durably() const;
  // Ends all that the engine has of them, and tells the client nothing.
  void clear();

 private:
  // One of the two is null.
  struct Attached {
    Endpoint& link() const { return inlet ? static_cast<Endpoint&>(*inlet) : *outlet; }

    std::unique_ptr<Inlet> inlet;
    std::shared_ptr<Outlet> outlet;
  };

  struct Session {
    pn_session_t* session = nullptr;
    Window window;
    std::map<uint32_t, Attached> links;  // by the client's handle
    uint32_t next_to_send = 0;           // of those that wait for the window
  };

  Result<Step> take_request(Session& session, const Frame& frame);
  Result<> begin(const Frame& frame);
  Result<> end(Session& session, const Frame& frame);
  Result<> attach(Session& session, const Frame& frame);
  Result<> detach(Session& session, const Frame& frame);
  Result<> flow(Session& session, const Frame& frame);
  Result<> transfer(Session& session, const Frame& frame);
  Result<> dispose(const Frame& frame);
  Result<> finish(const Attached& attached, bool closes);
  void release(const Attached& attached);
  static Result<Attached*> find_link(Session& session, uint32_t handle);

  Wire& wire_;
  boost::unordered_flat_map<uint16_t, std::unique_ptr<Session>> sessions_;
  std::optional<Attached> attaching_;  // while its request is pending
  size_t link_count_ = 0;
  Transactions transactions_;
  Intake intake_;
};

}  // namespace waybill::amqp1
