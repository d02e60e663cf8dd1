#include "protocols/openwire/encoder.hpp"

#include "protocols/openwire/java_text.hpp"

namespace waybill::openwire {
namespace {

// Room for the flags is left before they are known, so that a frame takes one pass. A reader
// ignores those that are left over.
constexpr uint8_t room_for_flags = 16;
constexpr size_t most_cached = 127;

bool is_same_object(const Value& one, const Value& other) {
  return one.type() == other.type() &&
         std::ranges::equal(fields_of(one), fields_of(other), [](const Value& a, const Value& b) {
           return a.number == b.number && a.bytes == b.bytes;
         });
}

// Ids and names differ at their ends.
uint32_t hash_of(const Value& object) {
  constexpr uint64_t odd = 0x9e37'79b9'7f4a'7c15;
  uint64_t hash = object.number;
  for (const Value& field : fields_of(object)) {
    uint64_t tail = 0;
    const size_t size = std::min(field.bytes.size(), sizeof tail);
    put_bytes(reinterpret_cast<char*>(&tail), field.bytes.substr(field.bytes.size() - size));
    hash = (std::rotl(hash, 29) ^ (tail + field.number)) * odd;
  }
  return hash >> 32;
}

}  // namespace

template <bool Tight>
class Encoder::Pass {
 public:
  Pass(Encoder& encoder, Buffer& out) : encoder_(encoder), out_(out) {}

  void write_command(const Value& command) {
    const size_t start = out_.size();
    out_.append_value(uint32_t{});
    out_.append_value(command.type());
    if constexpr (Tight) {
      out_.append_value(room_for_flags);
      out_.append_value(bits_);
    }
    write_fields(command);
    char* const frame = out_.data() + start;
    put_big(frame, static_cast<uint32_t>(out_.size() - start - 4));
    if constexpr (Tight) {
      put(frame + 6, bits_);
    }
  }

 private:
  template <typename Number>
  void write_big(uint64_t number) {
    out_.append_value(std::byteswap(static_cast<Number>(number)));
  }

  bool write_flag(bool flag) {
    if constexpr (Tight) {
      bits_.at(bit_ / 8) |= static_cast<uint8_t>(flag) << (bit_ % 8);
      ++bit_;
    } else {
      out_.append_value(flag);
    }
    return flag;
  }

  void write_int64(uint64_t number) {
    if (!Tight) {
      write_big<uint64_t>(number);
    } else if (write_flag(number > UINT16_MAX)) {
      write_flag(number > UINT32_MAX) ? write_big<uint64_t>(number) : write_big<uint32_t>(number);
    } else if (write_flag(number != 0)) {
      write_big<uint16_t>(number);
    }
  }

  void write_text(Bytes text) {
    if (Tight && write_flag(text.size() <= INT16_MAX && is_plain_ascii(text))) [[likely]] {
      write_big<uint16_t>(text.size());
      out_.append(text);
    } else {
      append_short_text(out_, text);
    }
  }

  void write_object(const Value& object) {
    if (write_flag(!object.is_null())) {
      out_.append_value(object.type());
      if (Tight && is_message(object.type())) {
        write_flag(false);  // it is not a frame of its own
      }
      write_fields(object);
    }
  }

  // Place zero is for what is not worth keeping.
  void write_cached(const Value& object) {
    const size_t size = std::min<size_t>(encoder_.format.cache_size, most_cached + 1);
    if (size == 0) {
      return write_object(object);
    }
    const size_t index = object.is_null() || size == 1 ? 0 : 1 + hash_of(object) % (size - 1);
    const bool is_new = index == 0 || !keep(index, object);
    write_flag(is_new);
    write_big<uint16_t>(index);
    if (is_new) {
      write_object(object);
    }
  }

  // Returns whether it was there already.
  bool keep(size_t index, const Value& object) {
    auto& cache = encoder_.cache_;
    cache.resize(most_cached + 1);
    if (!cache[index]) [[unlikely]] {
      cache[index] = std::make_unique<KeptObject>();
    } else if (is_same_object(**cache[index], object)) {
      return true;
    }
    cache[index]->assign(object);
    return false;
  }

  void write_fields(const Value& object) {
    const Layout& layout = layout_of(object.type());
    for (size_t i = 0; i < layout.size; ++i) {
      if (layout.slots[i].since <= encoder_.format.version) [[likely]] {
        write_field(layout.slots[i].form, object.fields[i]);
      }
    }
  }

  [[gnu::always_inline]] void write_field(Form form, const Value& field) {
    switch (form) {
      case Form::flag:
        write_flag(field.is_set());
        break;
      case Form::int8:
        return write_big<uint8_t>(field.number);
      case Form::int32:
        return write_big<uint32_t>(field.number);
      case Form::int64:
        return write_int64(field.number);
      case Form::text:
        if (write_flag(!field.is_null())) {
          write_text(field.bytes);
        }
        break;
      case Form::bytes:
        if (write_flag(!field.is_null())) {
          write_big<uint32_t>(field.bytes.size());
          out_.append(field.bytes);
        }
        break;
      case Form::magic:
        return out_.append(field.bytes);
      case Form::object:
        return write_object(field);
      case Form::cached:
        return write_cached(field);
      case Form::array:
        write_flag(false);
        break;
      case Form::throwable:
        if (write_flag(!field.is_null())) {
          write_fields(field);
        }
        break;
    }
  }

  Encoder& encoder_;
  Buffer& out_;
  std::array<uint8_t, room_for_flags> bits_{};
  size_t bit_ = 0;
};

void Encoder::encode(const Value& command, Buffer& out) {
  format.is_tight ? Pass<true>(*this, out).write_command(command)
                  : Pass<false>(*this, out).write_command(command);
}

}  // namespace waybill::openwire
