#include "protocols/amqp1/frame.hpp"

#include <algorithm>

namespace waybill::amqp1 {
namespace {

// A letter for each field that is read, in capitals if it is mandatory: s string, y symbol,
// z binary, o boolean, b h i l unsigned numbers of 1 to 8 bytes, m map, d described list, . any.
struct Signature {
  Descriptor what;
  FrameType type;
  Bytes name;
  Bytes fields;
};

constexpr auto signatures = std::to_array<Signature>({
    {Descriptor::transfer, FrameType::amqp, "transfer", "Iizioobdooo"},
    {Descriptor::disposition, FrameType::amqp, "disposition", "OIiodo"},
    {Descriptor::flow, FrameType::amqp, "flow", "iIIIiiiioom"},
    {Descriptor::open, FrameType::amqp, "open", "Ssihi....m"},
    {Descriptor::begin, FrameType::amqp, "begin", "hIIIi"},
    {Descriptor::attach, FrameType::amqp, "attach", "SIObbddmoil..m"},
    {Descriptor::detach, FrameType::amqp, "detach", "Iod"},
    {Descriptor::end, FrameType::amqp, "end", "d"},
    {Descriptor::close, FrameType::amqp, "close", "d"},
    {Descriptor::sasl_init, FrameType::sasl, "sasl-init", "Yzs"},
    {Descriptor::sasl_response, FrameType::sasl, "sasl-response", "Z"},
});

constexpr auto types_by_letter = [] {
  std::array<Type, 128> types{};
  types['s'] = Type::string;
  types['y'] = Type::symbol;
  types['z'] = Type::binary;
  types['o'] = Type::boolean;
  types['b'] = Type::uint8;
  types['h'] = Type::uint16;
  types['i'] = Type::uint32;
  types['l'] = Type::uint64;
  types['m'] = Type::map;
  types['d'] = Type::list;
  return types;
}();

Result<> check_fields(const Value& performative, const Signature& signature) {
  constexpr char lower_case = 0x20;
  Items items(performative);
  for (size_t number = 1; const char letter : signature.fields) {
    const Value field = items.next();
    const bool fits = field.type == types_by_letter[letter | lower_case] &&
                      field.descriptor.empty() == (letter != 'd');
    const bool is_left_out = field.is_null() && (letter & lower_case) != 0;
    if (!fits && !is_left_out && letter != '.') [[unlikely]] {
      return fail(Errc::malformed, "field {} of the {} frame is missing or has the wrong type",
                  number, signature.name);
    }
    ++number;
  }
  return {};
}

}  // namespace

Result<Frame> next_frame(Bytes bytes, FrameType type, size_t max_size) {
  if (bytes.size() < frame_header_size) {
    return Frame();
  }
  const size_t size = load_big<uint32_t>(bytes.data());
  const size_t offset = size_t{4} * load<uint8_t>(&bytes[4]);
  if (size > max_size) [[unlikely]] {
    return fail(Errc::bad_frame, "a frame of {} bytes is larger than the {} allowed", size,
                max_size);
  }
  if (offset < frame_header_size || offset > size || load<FrameType>(&bytes[5]) != type)
      [[unlikely]] {
    return fail(Errc::bad_frame, "a frame's header has a wrong size, data offset or type");
  }
  if (bytes.size() < size) {
    return Frame();
  }
  Frame frame{.size = size, .channel = load_big<uint16_t>(&bytes[6])};
  if (offset == size) {
    return frame;
  }
  ByteReader reader(bytes.substr(offset, size - offset));
  frame.performative = read_value(reader);
  frame.what = frame.performative.described();
  frame.payload = reader.rest();
  const auto* const signature = std::ranges::find(signatures, frame.what, &Signature::what);
  if (signature == signatures.end() || signature->type != type ||
      frame.performative.type != Type::list) [[unlikely]] {
    return fail(Errc::malformed, "a frame does not start with a performative that a client sends");
  }
  if (size_t budget = max_values_in_performative; !is_well_formed(frame.performative, budget))
      [[unlikely]] {
    return fail(Errc::malformed,
                "the {} frame is malformed, nested more than {} deep or has over {} values",
                signature->name, max_depth, max_values_in_performative);
  }
  WAYBILL_TRY(check_fields(frame.performative, *signature));
  return frame;
}

}  // namespace waybill::amqp1
