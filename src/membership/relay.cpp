#include "membership/relay.hpp"

#include "net/passage.hpp"

namespace waybill::membership {
namespace {

constexpr size_t most_unsent = 256 * kib;
// For a client to take the server's last words.
constexpr Duration parting_patience = 30s;

}  // namespace

RelayEnd::~RelayEnd() {
  if (other_ != nullptr) {
    other_->lose_other();
  }
}

void RelayEnd::join(RelayEnd& server) {
  other_ = &server;
  side_ = Side::client;
  server.other_ = this;
  server.side_ = Side::server;
}

size_t RelayEnd::receive(Bytes bytes) {
  if (other_ != nullptr) {
    other_->stream_.output().append(bytes);
    if (other_->stream_.unsent() > most_unsent) {
      stream_.pause();
    }
  }
  return bytes.size();
}

bool RelayEnd::sent() {
  if (other_ != nullptr && stream_.unsent() <= most_unsent / 2) {
    other_->stream_.resume();
  } else if (other_ == nullptr && is_joined() && stream_.unsent() == 0) {
    stream_.close();
  }
  return false;
}

// A client may end its side and still wait for its answer.
bool RelayEnd::input_ended() {
  if (side_ == Side::client && other_ != nullptr) {
    net::half_close(other_->stream_);
  }
  return side_ == Side::client;
}

void RelayEnd::lose_other() {
  other_ = nullptr;
  if (side_ == Side::server) {
    net::reset_at_the_end(stream_);
    stream_.close();
    return;
  }
  stream_.linger_for(parting_patience);
  stream_.drop_if_unreachable(parting_patience);
  stream_.resume();
  if (stream_.unsent() == 0) {
    stream_.close();
  }
}

}  // namespace waybill::membership
