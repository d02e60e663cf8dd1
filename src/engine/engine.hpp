// The broker without its protocols. It does no I/O of its own and has no locks: clock, disk and
// workers are handed to it, and one thread owns it.
#pragma once

#include "engine/documents.hpp"
#include "engine/jobs.hpp"
#include "engine/logins.hpp"
#include "engine/shelf.hpp"

namespace waybill::engine {

class Engine {
 public:
  // Loads the definitions. Follow it with recover() or verify(). All three block.
  static Result<std::unique_ptr<Engine>> open(const storage::Environment& environment,
                                              const storage::Limits& limits,
                                              const Settings& settings, EventSink& events);
  // No worker may be running one of its jobs.
  ~Engine();

  Result<> recover();
  // Changes nothing. Returns a sentence for each damaged place.
  Result<std::vector<std::string>> verify();

  // A UUID that lasts as long as the data folder.
  const std::string& id() const { return id_; }
  Context& context() { return context_; }
  Users& users() { return users_; }
  const VirtualHosts& hosts() const { return hosts_; }
  Logins& logins() { return logins_; }
  Jobs& jobs() { return jobs_; }
  Shelf& shelf() { return shelf_; }

  void put_retry_policy(RetryPolicy policy);
  void remove_retry_policy(const std::string& name);
  VirtualHost* find_host(Bytes name) const { return find_in(hosts_, name); }
  VirtualHost& add_host(Bytes name);
  // With all that is in it. Its clients are sent away.
  void remove_host(const std::string& name, Bytes user);
  // The documents of the shared kinds, each after those that it needs.
  std::vector<Document> shared_documents() const;
  // On a follower, while the context is `editing`.
  void apply(const Document& document);
  // Brings the lengths in the meters of the broker and its hosts up to date.
  void count_messages();
  Result<VirtualHost*> open_host(Bytes name, const User& user) const;

  // Call it whenever the thread has handled what was ready. Returns whether there is more to do at
  // once.
  bool end_turn();

  // From now on nothing is delivered, and departing consumers leave auto-delete queues be.
  void begin_stop() { context_.stopping = true; }
  // Call it each turn once the clients have gone, until it says that the process may end.
  bool close() { return context_.store.close(); }

 private:
  Engine(const storage::Environment& environment, const storage::Limits& limits,
         const Settings& settings, EventSink& events, std::string id);

  storage::IndexFinder index_finder();
  bool has_stored_queues() const;
  void for_each_client(const std::function<void(Client&)>& visit);
  void sample();

  const std::string id_;
  Context context_;
  Users users_;
  Logins logins_;
  VirtualHosts hosts_;
  Jobs jobs_;
  Shelf shelf_{context_};
  Timer sample_timer_;
};

}  // namespace waybill::engine
