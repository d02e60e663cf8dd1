// The cluster, as the engine sees it. Every engine has all definitions, so it routes by itself, but
// a remote queue is empty here: its messages and its real consumers are at its home. The engine's
// thread only.
#pragma once

#include "engine/consumer.hpp"
#include "engine/home.hpp"
#include "engine/publication.hpp"
#include "storage/catalog.hpp"
#include "storage/queue_index.hpp"
#include "trace/event.hpp"

namespace waybill::engine {

class Client;
struct BindingDeclaration;
struct ExchangeDeclaration;
struct QueueDeclaration;
struct Transaction;

// Why a client may not publish now.
enum class Hindrance : uint8_t {
  none,
  busy,  // passes in a moment, so the client need not be told
  disk,
  backlog,
  cluster,  // this node has lost touch with it
};

// What became of a publish.
struct Published {
  bool routed = false;
  bool refused = false;    // by a full queue
  bool journaled = false;  // so it is safe only after a sync
  // Nothing has happened yet: publish it again when the client is resumed.
  bool waits = false;
  bool duplicate = false;
  MessageId id{};  // unless it is a duplicate
};

enum class Got : uint8_t { message, nothing, not_yet };

struct Census {
  uint64_t messages = 0;
  uint64_t consumers = 0;
};

// Something that other engines will have done once a count has reached a mark.
struct Promise {
  bool is_kept() const { return *count >= mark; }

  std::shared_ptr<const uint64_t> count;
  uint64_t mark;
};

// What the cluster keeps about a client or a session.
class Attachment {
 public:
  virtual ~Attachment() = default;
};

using Homes = uint32_t;  // a bit for each

// The kinds of document that all engines have, and only the main one writes.
bool is_shared_kind(Bytes kind);

class ClusterPort {
 public:
  virtual ~ClusterPort() = default;

  // Its journal may be another's by now, or it lacks the definitions. It gives and takes nothing.
  virtual bool is_suspended() const = 0;
  virtual storage::QueueIndex* find_index(storage::IndexId id) = 0;

  // On the main engine.
  virtual void share(const storage::Catalog::Change& change) = 0;
  virtual Home choose_home(const QueueDeclaration& declaration, const Client* client) = 0;
  // On the others.
  virtual void queue_ended(const Queue& queue, Bytes user) = 0;
  virtual void allow_resend(Bytes keys) = 0;
  // That every engine has the changes of definitions that this one has made so far.
  virtual Promise definitions_everywhere() = 0;

  // Sends a message that has just been placed on to its remote queues. With none, it is sent only
  // so that its journey is kept.
  virtual Homes forward(const Publication& publication, const Targets& queues, const Event& cause,
                        const Placing& placing) = 0;
  // The client's next sync also covers the arrival of that message.
  virtual void await_arrival(Client& client, Homes homes) = 0;
  virtual Hindrance hindrance(const Client& client) = 0;

  // Each of these asks another engine, and fails with `pending` until the answer is there. A client
  // has one question at a time.
  virtual Result<> declare(const Client& client, const ExchangeDeclaration& declaration) = 0;
  virtual Result<> declare(const Client& client, const QueueDeclaration& declaration,
                           bool reserved) = 0;
  virtual Result<> take_name(const Client& client, Bytes name) = 0;
  virtual Result<> delete_exchange(const Client& client, Bytes name, bool if_unused) = 0;
  virtual Result<> change_binding(const Client& client, const BindingDeclaration& declaration,
                                  bool binds) = 0;
  // The queue is null once it has gone.
  virtual Result<uint64_t> delete_queue(const Client& client, const Queue* queue, bool if_unused,
                                        bool if_empty) = 0;
  virtual Result<Census> census(const Client& client, const Queue& queue) = 0;
  virtual Result<uint64_t> purge(const Client& client, const Queue& queue) = 0;
  virtual Result<> consume(Consumer& consumer, const Queue& queue) = 0;
  virtual Result<Got> get(Session& session, const Queue& queue, bool acknowledges) = 0;
  virtual Result<std::vector<Published>> commit(Session& session, const Transaction& transaction,
                                                Home via) = 0;
  // Has the engine `via` publish it. If that is none, this only sees to it that the message does
  // not pass earlier ones which went that way, and gives nothing once the session may go on.
  virtual Result<std::optional<Published>> publish(Session& session, const Publication& publication,
                                                   Home via) = 0;
  // Where the client's unanswered or unread question went, if it is a publish.
  virtual Home publishing_via(const Client& client) const = 0;
  virtual bool is_asking(const Client& client) const = 0;
  // The same random text for as long as the client repeats one request.
  virtual std::string request_token(const Client& client) = 0;
  virtual void end_request(const Client& client) = 0;

  // These need no answer.
  virtual void cancel(const Consumer& consumer) = 0;
  virtual void settle(Session& session, storage::HoldId delivery, Outcome outcome) = 0;
  virtual void note_credit(const Consumer& consumer) = 0;
  virtual void note_name(const Client& client) = 0;
  virtual void note_window(Session& session) = 0;
  virtual void note_congestion(const Client& client) = 0;
  // The client's next sync also covers all that it has done at other engines.
  virtual void secure(Client& client) = 0;
  // What follows must not reach another engine before the open batch is on disk.
  virtual void hold_back() = 0;
};

}  // namespace waybill::engine
