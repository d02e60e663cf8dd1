// An input is a selector, and after a zero byte a message's headers. A refusal must name a
// position, and a selector and its negation must never both hold.
#include "message/selector.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace waybill;
  static const TableWriter usual =
      TableWriter().text("a", "тext 1").integer("b", INT64_MIN).flag("c", true).text("d", "-1");
  const Bytes input(reinterpret_cast<const char*>(data), size);
  const Bytes text = input.substr(0, input.find('\0'));
  Properties properties;
  properties.set(Property::headers,
                 text.size() < size ? input.substr(text.size() + 1) : Bytes(usual.bytes()));
  for (const Bytes prefix : {Bytes(), Selector::converting_prefix}) {
    const auto selector = Selector::parse(fmt::format("{}{}", prefix, text), "x-acme-");
    if (!selector) {
      ensure(selector.error().text.starts_with("invalid selector at position "));
      continue;
    }
    const bool holds = selector->matches({}, properties);
    const auto negation = Selector::parse(fmt::format("{}NOT ({})", prefix, text), "x-acme-");
    ensure(!negation || !holds || !negation->matches({}, properties));
  }
  return 0;
}
