#include "base/random.hpp"

#include <array>

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <sodium.h>

namespace waybill {

std::string random_token() {
  constexpr int variant = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
  std::array<unsigned char, 16> bits{};
  std::array<char, 32> text{};
  randombytes_buf(bits.data(), bits.size());
  return sodium_bin2base64(text.data(), text.size(), bits.data(), bits.size(), variant);
}

std::string random_uuid() {
  return boost::uuids::to_string(boost::uuids::random_generator()());
}

}  // namespace waybill
