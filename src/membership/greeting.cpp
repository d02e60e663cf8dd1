#include "membership/greeting.hpp"

#include "base/text.hpp"

namespace waybill::membership {
namespace {

constexpr uint8_t format_version = 1;
// A client's certificate may have a long subject, but no more than TLS lets it send.
constexpr size_t most_size = 256 * kib;
constexpr Duration connect_patience = 2s;

void write_text(Buffer& out, Bytes text) {
  out.append_varint(text.size());
  out.append(text);
}

std::string read_text(ByteReader& in) {
  return std::string(in.bytes(in.varint()));
}

void write_origin(Buffer& out, const net::Origin& origin) {
  for (const net::Address* address : {&origin.peer, &origin.local}) {
    write_text(out, address->host);
    out.append_value(address->port);
  }
  if (const auto& tls = origin.tls) {
    for (const auto* text :
         {&tls->protocol, &tls->cipher, &tls->peer_subject, &tls->peer_common_name}) {
      write_text(out, *text);
    }
  }
}

net::Origin read_origin(ByteReader& in) {
  net::Origin origin{.peer = {read_text(in), in.read<uint16_t>()},
                     .local = {read_text(in), in.read<uint16_t>()}};
  if (!in.at_end()) {
    origin.tls = net::TlsSession{read_text(in), read_text(in), read_text(in), read_text(in)};
  }
  return origin;
}

// The inverse of Address::text().
net::Address address_in(Bytes text) {
  const size_t colon = std::min(text.rfind(':'), text.size());
  const Bytes host = text.substr(0, colon);
  const auto port = parse_number<uint16_t>(text.substr(std::min(colon + 1, text.size())));
  return {std::string(host.starts_with('[') ? host.substr(1, host.size() - 2) : host),
          port.value_or(0)};
}

}  // namespace

Result<size_t> Greeting::read(Bytes bytes) {
  ByteReader frame(bytes);
  const auto version = frame.read<uint8_t>();
  const auto size = frame.read<uint32_t>();
  if (frame.ok() && (version != format_version || size > most_size)) {
    return fail(Errc::malformed, "it is a node of a version that this one cannot work with");
  }
  ByteReader in(frame.bytes(size));
  if (!frame.ok()) {
    return 0;
  }
  service = in.read<Service>();
  home = in.read<Home>();
  run = in.read<Run>();
  origin = read_origin(in);
  if (!in.finished() || service > Service::http) {
    return fail(Errc::malformed, "its greeting is malformed");
  }
  return bytes.size() - frame.rest().size();
}

void Greeting::write(Buffer& out) const {
  Buffer body;
  body.append_value(service);
  body.append_value(home);
  body.append_value(run);
  write_origin(body, origin);
  out.append_value(format_version);
  out.append_value(static_cast<uint32_t>(body.size()));
  out.append(body.view());
}

std::unique_ptr<net::Attempt> greet(net::Loop& loop, const cluster::Holder& holder,
                                    std::shared_ptr<const net::TlsClient> tls, Greeting greeting,
                                    net::ProtocolFactory factory,
                                    std::function<void(Error)> failed) {
  const net::Address address = address_in(holder.address);
  return loop.connect(
      {.host = address.host,
       .port = address.port,
       .tls = std::move(tls),
       .patience = connect_patience},
      [greeting = std::move(greeting), factory = std::move(factory)](net::Stream& stream) {
        greeting.write(stream.output());
        stream.flush();
        return factory(stream);
      },
      std::move(failed));
}

}  // namespace waybill::membership
