// An input is tried as a field table and as a message's properties. Whatever is accepted must be
// written again byte for byte, and whatever is not must still be safe to look at.
#include "message/field_table.hpp"

#include "message/properties.hpp"

namespace waybill {
namespace {

template <bool Named>
void look_at(Fields<Named> fields, int depth) {
  for (const Field& field : fields) {
    ensure(field.same_value(field));
    ensure(!field.to_text().empty() || field.value.empty());
    if (depth < max_table_depth) {
      look_at(field.table(), depth + 1);
      look_at(field.array(), depth + 1);
    }
  }
}

void try_table(Table table) {
  look_at(table, 1);
  if (check_table(table)) {
    ensure(TableWriter(table).bytes() == table.bytes());
    const std::string in_order = sorted(table);
    ensure(in_order.size() == table.bytes().size());
    ensure(sorted(Table(in_order)) == in_order);
  }
}

}  // namespace
}  // namespace waybill

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace waybill;
  const Bytes bytes(reinterpret_cast<const char*>(data), size);
  try_table(Table(bytes));
  if (Properties properties; properties.decode(bytes)) {
    ensure(properties.encode() == bytes);
    try_table(properties.headers());
  }
  return 0;
}
