// Decides whether one publication is a duplicate, by the rules of docs/retries.md. The engine's
// thread only.
#pragma once

#include "engine/duplicate_filter.hpp"
#include "engine/publication.hpp"
#include "engine/queue_settings.hpp"

namespace waybill::engine {

struct Context;

class Screening {
 public:
  struct Sender {
    Bytes host;
    Bytes user;
    uint64_t recipients = 0;  // a hash, where headers have chosen them
    bool is_system = false;   // its ids are its own wherever it sends them
    bool gave_id = true;
  };

  using Earlier = std::map<DuplicateFilter::Key, DuplicateFilter::Sighting>;

  Screening() = default;
  // It begins the lookups. `asked` is the most that a policy on the message's way asks for.
  static Result<Screening> begin(DuplicateFilter& filter, const Publication& publication,
                                 const Sender& sender, Deduplicate asked);

  // The message itself asks, so the answer holds for all its queues.
  bool is_for_all() const { return for_all_; }
  bool is_ready() const;
  // Once, when it is ready: a message with no id and no version may come only so often.
  Result<> check_rate() const;

  // The message that it repeats, or null. It fails if it contradicts one. A message that was only
  // in memory cannot stand for one that is `lasting`.
  Result<const DuplicateFilter::Sighting*> judge(bool lasting, const Earlier& earlier = {}) const;
  // For each message of a transaction in turn, before any is placed: whether it would fail.
  Result<> rehearse(Earlier& earlier) const;

  // For the message's annotation. Empty if there is nothing to remember.
  std::string keys() const;
  void remember(MessageId origin, bool lasting) const;

 private:
  enum class By : uint8_t {
    id,
    version,
    content,
    note,  // only keeps the object's last body up to date
  };

  struct Claim {
    By by;
    std::shared_ptr<DuplicateFilter::Lookup> lookup;
  };

  DuplicateFilter* filter_ = nullptr;
  boost::container::small_vector<Claim, 2> claims_;
  std::optional<DuplicateFilter::Key> content_;  // where nothing else tells it from others
  uint64_t body_ = 0;
  int64_t version_ = 0;
  bool for_all_ = false;
};

// The message has failed for good, so the filter lets it be sent again.
void allow_resend(Context& context, const Message& message, MessageId id);

// In a cluster the filter is the main engine's. A message that goes to another has its id there
// behind its keys, and that engine has this note in its ledger.
std::string keys_with_origin(Bytes keys, MessageId origin);
inline constexpr Bytes filtered_note = "cluster filtered";

}  // namespace waybill::engine
