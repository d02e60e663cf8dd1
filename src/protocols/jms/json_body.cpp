#include "protocols/jms/json_body.hpp"

#include <cmath>

#include <boost/json/serialize.hpp>

#include "base/encodings.hpp"

namespace waybill::jms {
namespace {

void write_quoted(std::string& out, Bytes text) {
  out += boost::json::serialize(boost::json::string_view(to_valid_utf8(std::string(text))));
}

// By hand, since Boost.JSON would write 1.5 as 1.5E0, and a float with a double's digits.
void write_json(std::string& out, const Field& value) {
  if (value.type == 'F' || value.type == 'A') {
    const bool is_named = value.type == 'F';
    out += is_named ? '{' : '[';
    for (ByteReader reader(value.value); !reader.at_end();) {
      const Field item = read_field(reader, is_named);
      if (is_named) {
        write_quoted(out, item.name);
        out += ':';
      }
      write_json(out, item);
      out += reader.at_end() ? "" : ",";
    }
    out += is_named ? '}' : ']';
  } else if (const auto real = value.real(); real && std::isfinite(*real)) {
    out +=
        value.type == 'f' ? fmt::format("{}", static_cast<float>(*real)) : fmt::format("{}", *real);
  } else if (value.is_void()) {
    out += "null";
  } else if (value.integer() || value.boolean() || value.type == 'T') {
    out += value.to_text();
  } else {
    write_quoted(out, value.type == 'x' ? to_base64(value.value) : value.to_text());
  }
}

}  // namespace

Result<std::string> json_body(const Field& values) {
  WAYBILL_TRY(check_table(TableWriter().add(values).view()));
  std::string out;
  write_json(out, values);
  return out;
}

}  // namespace waybill::jms
