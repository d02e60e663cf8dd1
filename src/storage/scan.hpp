// Goes through a queue's messages in their order and sees each once, wherever it is: those that
// arrive later too, and if asked those that come back. It keeps a place in each priority. What is
// not in memory is read a slice at a time, and the index's listener hears when. The engine's thread
// only.
#pragma once

#include <set>

#include <boost/container/flat_map.hpp>

#include "storage/index_reader.hpp"

namespace waybill::storage {

class Scan : public Link<Scan> {
 public:
  // Past this many that have come back unseen, it goes back to the first of them.
  static constexpr size_t most_returns = 65536;

  enum class State : uint8_t { found, waiting, ended };

  struct Sight {
    State state;
    // It may have left since it was read: QueueIndex::find() tells.
    Entry entry{};
    Bytes message;  // empty if it is damaged; valid until the next look, or the turn's end
  };

  // The index must outlive its use.
  Scan(QueueIndex& index, bool sees_returns);
  Scan(const Scan&) = delete;

  // The same message, until it is passed.
  Sight look();
  void pass(const Entry& entry);
  // It will see this one again, and all that follow in its priority.
  void rewind(uint8_t priority, MessageId id);
  bool has_ended() const;

  // For the index.
  void note_return(const Entry& entry);
  void drop_slice();

 private:
  using Place = std::pair<uint8_t, MessageId>;

  std::optional<Sight> look_in(const Lane& lane);
  std::optional<Sight> look_at_returns(uint8_t priority);
  Sight read_slice(uint8_t priority);

  QueueIndex& index_;
  boost::container::flat_map<uint8_t, MessageId> passed_;  // by priority: the highest
  std::set<Place> returns_;
  std::optional<uint8_t> slice_priority_;  // from the start of its read
  std::shared_ptr<std::optional<Slice>> slice_;
  size_t slice_progress_ = 0;
  const bool sees_returns_;
};

}  // namespace waybill::storage
