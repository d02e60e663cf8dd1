#include "protocols/openwire/decoder.hpp"

#include <algorithm>
#include <ranges>

#include "protocols/openwire/java_text.hpp"

namespace waybill::openwire {
namespace {

constexpr int max_object_depth = 8;
constexpr size_t max_new_entries = 32;
constexpr uint16_t not_cached = UINT16_MAX;

size_t size_of_texts(const Value& object) {
  size_t size = 0;
  for (const Value& field : fields_of(object)) {
    size += field.bytes.size();
  }
  return size;
}

}  // namespace

void KeptObject::assign(const Value& object) {
  const size_t size = layout_of(object.type()).size;
  if (size == 0 || size > max_fields) {
    object_ = {};
    return;
  }
  texts_.clear();
  for (const Value& field : fields_of(object)) {
    texts_ += field.bytes;
  }
  const char* from = texts_.data();
  for (size_t i = 0; i < size; ++i) {
    const Value field = object.fields[i];
    fields_.at(i) = {.number = field.number};
    if (field.bytes.data() != nullptr) {
      fields_.at(i).bytes = {std::exchange(from, from + field.bytes.size()), field.bytes.size()};
    }
  }
  object_ = {.number = object.number, .fields = fields_.data()};
}

// The tight encoding has every flag in a run of bits at the start of the frame.
template <bool Tight>
class Decoder::Pass {
 public:
  Pass(Decoder& decoder, Bytes frame) : decoder_(decoder), scratch_(decoder.scratch_), in_(frame) {}

  Result<Value> read_command() {
    const auto type = in_.read<Type>();
    if (Tight && type != Type::null) {
      const auto size = in_.read<uint8_t>();
      bits_ = in_.bytes(size == 0xc0   ? in_.read<uint8_t>()
                        : size == 0x80 ? in_.big<uint16_t>()
                                       : size);
    }
    const Value command = type == Type::null ? Value() : read_fields(type, 0);
    if (!in_.ok()) [[unlikely]] {
      return fail(Errc::bad_frame, "a command of type {} {}", std::to_underlying(type),
                  fault_.empty() ? "is cut short" : fault_);
    }
    return command;
  }

 private:
  [[gnu::cold]] Value refuse(std::string fault) {
    if (in_.ok()) {
      fault_ = std::move(fault);
    }
    in_.fail();
    return {};
  }

  bool read_flag() {
    if constexpr (!Tight) {
      return in_.read<uint8_t>() != 0;
    }
    if (bit_ / 8 >= bits_.size()) [[unlikely]] {
      in_.fail();
      return false;
    }
    const size_t bit = bit_++;
    return (bits_[bit / 8] >> (bit % 8) & 1) != 0;
  }

  uint64_t read_int64() {
    if constexpr (!Tight) {
      return in_.big<uint64_t>();
    }
    if (read_flag()) {
      return read_flag() ? in_.big<uint64_t>() : in_.big<uint32_t>();
    }
    return read_flag() ? in_.big<uint16_t>() : 0;
  }

  Bytes read_text() {
    if (!read_flag()) {
      return {};
    }
    const bool is_ascii = Tight && read_flag();
    const Bytes java = in_.bytes(in_.big<uint16_t>());
    if (is_ascii || !differs_from_utf8(java)) [[likely]] {
      return java;
    }
    std::string& text = scratch_.texts.emplace_back(java.size(), '\0');
    return {text.data(), put_from_java(text.data(), java)};
  }

  Value read_object(int depth) {
    if (!read_flag()) {
      return {};
    }
    const auto type = in_.read<Type>();
    if (Tight && (is_message(type) || type == Type::wire_format) && read_flag()) [[unlikely]] {
      return refuse("has a frame inside it");
    }
    return read_fields(type, depth + 1);
  }

  Value read_cached(int depth) {
    if (decoder_.format.cache_size == 0) {
      return read_object(depth);
    }
    const bool is_new = read_flag();
    const auto index = in_.big<uint16_t>();
    if (is_new) [[unlikely]] {
      return note_for_cache(index, read_object(depth));
    }
    for (const Scratch::Entry& entry : std::views::reverse(scratch_.entries)) {
      if (entry.index == index) {
        return entry.object;
      }
    }
    const auto& cache = decoder_.cache_;
    // As in ActiveMQ, a number that was never defined is null.
    return index < cache.size() && cache[index] ? **cache[index] : Value();
  }

  Value note_for_cache(uint16_t index, const Value& object) {
    if (index == not_cached) {
      return object;
    }
    if (index >= decoder_.format.cache_size || scratch_.entries.size() == max_new_entries) {
      return refuse("goes beyond the cache");
    }
    if (size_of_texts(object) > max_cached_size) {
      return refuse(fmt::format("has a destination or an id of over {} bytes", max_cached_size));
    }
    scratch_.entries.push_back({index, object});
    return object;
  }

  // Only networks of brokers fill these.
  void skip_array(int depth) {
    for (size_t count = read_flag() ? in_.big<uint16_t>() : 0; count > 0 && in_.ok(); --count) {
      read_object(depth);
    }
  }

  Value read_fields(Type type, int depth) {
    const Layout& layout = layout_of(type);
    if (layout.size == 0) [[unlikely]] {
      return refuse(depth == 0 ? "is not supported"
                               : fmt::format("has an object of the unknown type {}",
                                             std::to_underlying(type)));
    }
    if (depth > max_object_depth || layout.size > scratch_.values.size() - scratch_.used) {
      return refuse("has too many objects in it");
    }
    Value* const fields =
        &scratch_.values[std::exchange(scratch_.used, scratch_.used + layout.size)];
    for (size_t i = 0; i < layout.size; ++i) {
      fields[i] = {};
      if (layout.slots[i].since <= decoder_.format.version) [[likely]] {
        read_field(layout.slots[i].form, fields[i], depth);
      }
    }
    return {.number = std::to_underlying(type), .fields = fields};
  }

  [[gnu::always_inline]] void read_field(Form form, Value& field, int depth) {
    switch (form) {
      case Form::flag:
        field.number = read_flag();
        break;
      case Form::int8:
        field.number = in_.read<int8_t>();  // NOLINT(bugprone-signed-char-misuse): it has a sign
        break;
      case Form::int32:
        field.number = static_cast<int32_t>(in_.big<uint32_t>());
        break;
      case Form::int64:
        field.number = static_cast<int64_t>(read_int64());
        break;
      case Form::text:
        field.bytes = read_text();
        break;
      case Form::bytes:
        field.bytes = read_flag() ? in_.long_string() : Bytes();
        break;
      case Form::magic:
        field.bytes = in_.bytes(8);
        break;
      case Form::object:
        field = read_object(depth);
        break;
      case Form::cached:
        field = read_cached(depth);
        break;
      case Form::array:
        skip_array(depth);
        break;
      case Form::throwable:  // with no stack trace, since Waybill agrees to none
        field = read_flag() ? read_fields(Type::throwable, depth + 1) : Value();
        break;
    }
  }

  Decoder& decoder_;
  Scratch& scratch_;
  ByteReader in_;
  Bytes bits_;
  size_t bit_ = 0;
  std::string fault_;
};

Result<Value> Decoder::decode(Bytes frame) {
  scratch_.used = 0;
  scratch_.entries.clear();
  if (!scratch_.texts.empty()) [[unlikely]] {
    scratch_.texts.clear();
  }
  return format.is_tight ? Pass<true>(*this, frame).read_command()
                         : Pass<false>(*this, frame).read_command();
}

void Decoder::update_cache() {
  for (const auto& [index, object] : scratch_.entries) {
    cache_.resize(std::max<size_t>(cache_.size(), index + 1));
    if (!cache_[index]) {
      cache_[index] = std::make_unique<KeptObject>();
    }
    cache_[index]->assign(object);
  }
  scratch_.entries.clear();
}

}  // namespace waybill::openwire
