#include "engine/retained.hpp"

#include "engine/key_filter.hpp"
#include "engine/publication.hpp"

namespace waybill::engine {
namespace {

using storage::Entry;
using State = storage::QueueIndex::Content::State;

// A record is the name of its virtual host, and then the message.
struct Record {
  explicit Record(Bytes stored) {
    ByteReader reader(stored);
    host = reader.long_string();
    message = Message::decode(reader.rest());
  }

  Bytes host;
  Message message;
};

// The next key after one that the filter misses. It leaps over the branches that cannot match.
template <typename Keys, typename Iterator>
Iterator leap(Keys& keys, Iterator at, Bytes filter) {
  const Bytes key = at->first;
  size_t in_key = 0;
  for (size_t in_filter = 0; in_filter <= filter.size() && in_key <= key.size();) {
    const Bytes wanted = word_at(filter, in_filter);
    const Bytes word = word_at(key, in_key);
    if (wanted == "#") {
      return std::next(at);
    }
    if (wanted != "+" && wanted != word) {
      const std::string branch = std::string(key.substr(0, in_key)).append(wanted);
      if (key < branch + '.') {
        return keys.lower_bound(key < branch ? branch : branch + '.');
      }
      break;
    }
    in_filter += wanted.size() + 1;
    in_key += word.size() + 1;
  }
  if (in_key > key.size()) {
    return std::next(at);
  }
  // Past all that share the words so far: '/' is the character after '.'.
  return in_key == 0 ? keys.end() : keys.lower_bound(std::string(key.substr(0, in_key - 1)) + '/');
}

}  // namespace

Retained::Retained(storage::Store& store, Clock& clock, std::function<void()> on_loaded)
    : store_(store),
      clock_(clock),
      on_loaded_(std::move(on_loaded)),
      index_(store.open_index(index_id, true, *this)),
      expiry_timer_(clock, [this] { expire(); }) {}

void Retained::start(const std::vector<std::string>& hosts) {
  hosts_to_load_.insert(hosts.begin(), hosts.end());
  take_in();
}

void Retained::take_in() {
  if (is_loaded()) {
    return;
  }
  while (const Entry* front = index_->front()) {
    const auto content = index_->read(*front);
    if (content.state == State::cold) {
      index_->fetch_front();
      return;
    }
    const Entry entry = index_->pop();
    const auto record =
        content.state == State::ready ? std::optional(Record(content.message)) : std::nullopt;
    if (record && hosts_to_load_.contains(record->host)) {
      hold(entry, record->host, whole_key(record->message));
    } else {
      index_->discard(entry);
    }
  }
  if (is_loaded()) {
    on_loaded_();
  }
}

bool Retained::has(Bytes host, Bytes key) const {
  const auto found = hosts_.find(host);
  return found != hosts_.end() && found->second.contains(key);
}

void Retained::keep(Bytes host, const Message& message, Time expires) {
  ensure(is_loaded());
  const storage::Store::Destination destination{index_.get(), expires, 0};
  const size_t size = sizeof(uint32_t) + host.size() + message.encoded_size();
  char* to = store_.append({&destination, 1}, true, size, 0).message;
  message.encode(put_bytes(put_big(to, static_cast<uint32_t>(host.size())), host));
  ensure(index_->front() != nullptr);
  hold(index_->pop(), host, whole_key(message));
}

void Retained::hold(const Entry& entry, Bytes host, Bytes key) {
  Place place{hosts_.try_emplace(std::string(host)).first};
  bool is_new = false;
  std::tie(place.key, is_new) = place.host->second.try_emplace(std::string(key));
  if (!is_new) {
    release(place.key->second);
  }
  place.key->second = index_->hold(entry);
  if (entry.expires() != storage::never) {
    expiring_.emplace(std::pair(entry.expires(), place.key->second), place);
    expiry_timer_.start_within(1s);
  }
}

void Retained::release(storage::HoldId hold) {
  const Entry entry = index_->take(hold);
  expiring_.erase({entry.expires(), hold});
  index_->discard(entry);
}

void Retained::drop(Place place) {
  release(place.key->second);
  place.host->second.erase(place.key);
  if (place.host->second.empty()) {
    hosts_.erase(place.host);
  }
}

void Retained::drop(Bytes host, Bytes key) {
  if (has(host, key)) {
    const auto keys = hosts_.find(host);
    drop({keys, keys->second.find(key)});
  }
}

void Retained::drop_host(Bytes host) {
  hosts_to_load_.erase(std::string(host));
  if (const auto removed = hosts_.extract(std::string(host))) {
    for (const auto& [key, hold] : removed.mapped()) {
      release(hold);
    }
  }
}

void Retained::expire() {
  constexpr int slice = 4096;
  const auto is_due = [&] {
    return !expiring_.empty() && expiring_.begin()->first.first <= clock_.now();
  };
  for (int dropped = 0; dropped < slice && is_due(); ++dropped) {
    drop(expiring_.begin()->second);
  }
  if (!expiring_.empty()) {
    expiry_timer_.start(is_due() ? 1ms : 1s);
  }
}

bool Retained::read(Bytes host, Bytes filter, Cursor& cursor, int64_t& effort, const Visit& visit) {
  const auto found = hosts_.find(host);
  if (!is_loaded() || found == hosts_.end()) {
    return is_loaded();
  }
  const Keys& keys = found->second;
  auto at = keys.lower_bound(cursor.next);
  while (at != keys.end() && --effort > 0) {
    if (!filter_matches(filter, at->first)) {
      at = leap(keys, at, filter);
      continue;
    }
    const Entry entry = store_.holds()[at->second].entry;
    if (entry.id < cursor.below && entry.expires() > clock_.now()) {
      const auto content = index_->read(entry);
      if (content.state == State::cold) {
        fetch_from(keys, at, filter);
        break;
      }
      if (content.state == State::ready) {
        effort -= 1 + entry.size / 256;
        visit(Record(content.message).message, entry.expires());
      }
    }
    ++at;
  }
  cursor.next = at != keys.end() ? at->first : "";
  return at == keys.end();
}

void Retained::fetch_from(const Keys& keys, Keys::const_iterator at, Bytes filter) {
  constexpr int most_looked_at = 2048;
  std::vector<Entry> entries;
  for (int looked_at = 0; at != keys.end() && looked_at < most_looked_at; ++looked_at) {
    if (filter_matches(filter, at->first)) {
      entries.push_back(store_.holds()[at->second].entry);
      ++at;
    } else {
      at = leap(keys, at, filter);
    }
  }
  index_->fetch(entries);
}

}  // namespace waybill::engine
