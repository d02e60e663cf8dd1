// Connections that pass from one loop of the process to another, or are relayed by another process.
// Each function is for the thread of its stream or loop, and for a stream that the loop has made.
#pragma once

#include <array>
#include <optional>

#include "net/loop.hpp"

namespace waybill::net {

// A connection that is on no loop, with its TLS. Any thread may hold it, and dropping it closes it.
struct Parcel;

// From a factory, or from inside receive() with the input that has not been used. The stream ends,
// and what it has not sent is dropped.
std::shared_ptr<Parcel> pack(Stream& stream, Bytes unused = {});
// Two ends of a new connection within the process.
Result<std::array<std::shared_ptr<Parcel>, 2>> make_parcel_pair();
// Calls the factory at once, unless the loop is stopping or out of resources.
void unpack(Loop& loop, Parcel& parcel, const ProtocolFactory& factory, bool is_client);

// What a client's own connection is like.
struct Origin {
  Address peer;
  Address local;
  std::optional<TlsSession> tls;
};

Origin origin_of(const Stream& stream);
// From now on the stream describes itself as that connection.
void speak_for(Stream& stream, Origin origin);
// Ends the output once it is sent, and goes on reading.
void half_close(Stream& stream);
// Has the connection end with a reset, which even a peer that is paused notices.
void reset_at_the_end(Stream& stream);

// The local address of a connected socket. Loopback for one that is not IP.
std::string local_host_of(int socket);

}  // namespace waybill::net
