#include "protocols/amqp1/sections.hpp"

#include <algorithm>

namespace waybill::amqp1 {
namespace {

bool is_body_section(Descriptor section) {
  return section >= Descriptor::data && section <= Descriptor::amqp_value;
}

bool has_type_of(Descriptor section, const Value& value) {
  switch (section) {
    case Descriptor::amqp_value:
      return true;
    case Descriptor::data:
      return value.type == Type::binary;
    case Descriptor::header:
    case Descriptor::properties:
    case Descriptor::amqp_sequence:
      return value.type == Type::list;
    default:
      return value.type == Type::map || value.is_null();
  }
}

bool may_follow(Descriptor section, Descriptor last) {
  if (section == last) {
    return section == Descriptor::data || section == Descriptor::amqp_sequence;
  }
  return section > last && !(is_body_section(section) && is_body_section(last));
}

void extend(Bytes& run, Bytes next) {
  run = run.empty() ? next : Bytes(run.data(), run.size() + next.size());
}

}  // namespace

Result<> Sections::read(Bytes encoded) {
  // An array can have more elements than bytes.
  size_t budget = std::min(encoded.size() + UINT8_MAX, max_values_in_message);
  Descriptor last = Descriptor::none;
  ByteReader reader(encoded);
  while (!reader.at_end()) {
    const size_t offset = encoded.size() - reader.rest().size();
    const Value value = read_value(reader);
    const Descriptor section = value.described();
    if (section < Descriptor::header || section > Descriptor::footer ||
        !has_type_of(section, value) || !may_follow(section, last)) [[unlikely]] {
      return fail(Errc::malformed, "the message has no section that may stand at byte {}", offset);
    }
    if (!is_well_formed(value, budget)) [[unlikely]] {
      return fail(Errc::malformed,
                  "the message's section at byte {} is malformed, nested more than {} deep or has "
                  "too many values",
                  offset, max_depth);
    }
    if (is_body_section(section)) {
      first_body = body.empty() ? value : first_body;
      extend(body, value.encoded);
    } else if (section == Descriptor::header) {
      header = value;
    } else if (section == Descriptor::footer) {
      footer = value.encoded;
    } else if (section != Descriptor::delivery_annotations) {
      (section == Descriptor::message_annotations ? annotations
       : section == Descriptor::properties        ? properties
                                                  : application_properties) = value;
      extend(head, value.encoded);
    }
    last = section;
  }
  return {};
}

std::optional<Original> Original::decode(Bytes native) {
  ByteReader reader(native);
  if (reader.read<char>() != owner) {
    return std::nullopt;
  }
  Original original{.body_checksum = reader.read<uint64_t>(),
                    .has_whole_body = reader.read<uint8_t>() != 0};
  original.head = reader.bytes(reader.varint());
  original.body = reader.bytes(reader.varint());
  original.footer = reader.rest();
  return reader.ok() ? std::optional(original) : std::nullopt;
}

void Original::encode(Buffer& to) const {
  to.append_value(owner);
  to.append_value(body_checksum);
  to.append_value(has_whole_body);
  for (const Bytes part : {head, body}) {
    to.append_varint(part.size());
    to.append(part);
  }
  to.append(footer);
}

}  // namespace waybill::amqp1
