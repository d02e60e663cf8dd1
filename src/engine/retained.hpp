// The last message that was kept under each routing key of a virtual host, for whoever subscribes
// later. The engine's thread only.
//
// Each is a held entry of an index that belongs to no queue, which gives it checkpoints and
// relocation. Memory has only the keys, which a start reads from the messages.
#pragma once

#include <map>
#include <set>

#include "message/message.hpp"
#include "storage/store.hpp"

namespace waybill::engine {

class Retained final : storage::QueueIndex::Listener {
 public:
  static constexpr storage::IndexId index_id{2};

  // How far a reading of the messages that match a filter has come.
  struct Cursor {
    std::string next;  // the lowest key that is left
    MessageId below;   // those that were kept since are passed over
  };

  using Visit = std::function<void(const Message& message, Time expires)>;

  // `on_loaded` is called when is_loaded() has become true.
  Retained(storage::Store& store, Clock& clock, std::function<void()> on_loaded);

  storage::QueueIndex& index() { return *index_; }
  // After recovery, with the virtual hosts that there are.
  void start(const std::vector<std::string>& hosts);
  // Until then nothing may be kept or dropped.
  bool is_loaded() const { return index_->ready().count == 0; }

  size_t size() const { return index_->held(); }
  bool may_have_any(Bytes host) const { return !is_loaded() || hosts_.contains(host); }
  bool has(Bytes host, Bytes key) const;

  // In place of the one that its key has.
  void keep(Bytes host, const Message& message, Time expires);
  void drop(Bytes host, Bytes key);
  void drop_host(Bytes host);

  // Visits matches in order of key, and takes what that costs from `effort`. Returns whether it has
  // come to the end. If not, the effort is spent or the disk is being read.
  bool read(Bytes host, Bytes filter, Cursor& cursor, int64_t& effort, const Visit& visit);

 private:
  using Keys = std::map<std::string, storage::HoldId, std::less<>>;
  using Hosts = std::map<std::string, Keys, std::less<>>;

  struct Place {
    Hosts::iterator host;
    Keys::iterator key;
  };

  void index_ready() override { take_in(); }
  void take_in();
  void hold(const storage::Entry& entry, Bytes host, Bytes key);
  void release(storage::HoldId hold);
  void drop(Place place);
  void expire();
  void fetch_from(const Keys& keys, Keys::const_iterator at, Bytes filter);

  storage::Store& store_;
  Clock& clock_;
  const std::function<void()> on_loaded_;
  const std::shared_ptr<storage::QueueIndex> index_;
  Hosts hosts_;
  std::map<std::pair<Time, storage::HoldId>, Place> expiring_;
  std::set<std::string, std::less<>> hosts_to_load_;
  Timer expiry_timer_;
};

}  // namespace waybill::engine
