#include "link/parcel.hpp"

#include "link/channel.hpp"
#include "message/properties.hpp"
#include "storage/entry.hpp"

namespace waybill::link {
namespace {

uint64_t time_of(const Parcel& parcel) {
  return milliseconds_of(parcel.message.arrived);
}

}  // namespace

void ParcelCodec::write(Buffer& out, const Parcel& parcel) {
  const Message& message = parcel.message;
  const Bytes annotations = message.annotations.bytes();
  std::array<char, 1 + 6 * max_varint_size> head{};
  char* end = put(head.data(), parcel.lane);
  for (const uint64_t number :
       {to_zigzag(std::to_underlying(parcel.id) - id_), to_zigzag(time_of(parcel) - time_ms_),
        parcel.skipped, message.exchange.size(), annotations.size(), message.properties.size()}) {
    end = put_varint(end, number);
  }
  const std::array parts{Bytes(head.data(), end), message.exchange, annotations, message.properties,
                         message.body.substr(parcel.skipped)};
  size_t size = 0;
  for (const Bytes part : parts) {
    size += part.size();
  }
  begin_frame(out, Frame::parcel, size);
  for (const Bytes part : parts) {
    out.append(part);
  }
  advance(parcel);
}

Result<Parcel> ParcelCodec::read(Bytes payload) const {
  ByteReader reader(payload);
  Parcel parcel{reader.read<uint8_t>(), MessageId{id_ + from_zigzag(reader.varint())}};
  const uint64_t time_ms = time_ms_ + from_zigzag(reader.varint());
  parcel.skipped = reader.varint();
  const std::array sizes{reader.varint(), reader.varint(), reader.varint()};
  Message& message = parcel.message;
  message.arrived = Time(Duration(time_ms));
  message.exchange = reader.bytes(sizes[0]);
  message.annotations = Table(reader.bytes(sizes[1]));
  message.properties = reader.bytes(sizes[2]);
  message.body = reader.rest();
  if (!reader.ok() || time_ms > storage::never_ms || !check_table(message.annotations)) {
    return fail(Errc::bad_frame, "a parcel is malformed");
  }
  return parcel;
}

void ParcelCodec::advance(const Parcel& parcel) {
  id_ = std::to_underlying(parcel.id);
  time_ms_ = time_of(parcel);
}

}  // namespace waybill::link
