// All sessions, and the queues of their shared subscriptions. The engine's thread only.
#pragma once

#include "protocols/mqtt/server.hpp"
#include "protocols/mqtt/session.hpp"
#include "protocols/mqtt/wills.hpp"

namespace waybill::mqtt {

class Sessions final : engine::Keeper {
 public:
  struct Opened {
    Session* session;
    bool is_resumed = false;
    bool ends_stored = false;  // it takes the place of one that is on the disk
  };

  Sessions(engine::Engine& engine, const Settings& settings, Wills& wills);
  Sessions(const Sessions&) = delete;
  ~Sessions() override;

  // After recovery.
  void start();
  // Sends away the connection that has this id. The caller must attach() to what it gets.
  Checked<Opened> open(engine::VirtualHost& host, const std::shared_ptr<const engine::User>& user,
                       const Connect& connect);

  // For a session.
  engine::Context& context() const { return engine_.context(); }
  const Settings& settings() const { return settings_; }
  Checked<engine::Queue*> make_queue(engine::VirtualHost& host, Bytes name, bool durable);
  Checked<engine::Queue*> join_group(engine::VirtualHost& host, Bytes name, Bytes filter);
  // The queue goes with its last member.
  void leave_group(engine::Queue& queue, Bytes user);
  void forget(const Session& session);

 private:
  void queue_removed(const engine::Queue& queue) override;
  void host_removed(const engine::VirtualHost& host) override;
  void review_access() override;

  Session& add(std::string key, engine::VirtualHost& host, std::shared_ptr<const engine::User> user,
               bool lasts);
  // A visit may end the session that it is for.
  void for_each(const std::function<void(Session&)>& visit);
  void restore(Bytes key, Bytes note);
  void clear_strays(engine::VirtualHost& host);

  engine::Engine& engine_;
  const Settings& settings_;
  Wills& wills_;
  // Each key is a view into its session.
  boost::unordered_flat_map<Bytes, std::unique_ptr<Session>, TextHash> sessions_;
  boost::unordered_flat_map<const engine::Queue*, size_t> member_counts_;
};

}  // namespace waybill::mqtt
