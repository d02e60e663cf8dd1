#include "transform/step.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "transform/formats.hpp"
#include "transform/makers.hpp"
#include "transform/xml_parser.hpp"

namespace waybill::transform {
namespace {

class Convert : public Step {
 public:
  explicit Convert(Options& options) : input_(options), output_(options, input_, std::nullopt) {}

  Result<> apply(Document document, Table /*envelope*/, const Limits& limits,
                 std::vector<Document>& made) const override {
    const auto opened = input_.open(std::move(document));
    WAYBILL_TRY(opened);
    auto converted = convert(**opened, limits.max_size);
    WAYBILL_TRY(converted);
    made.push_back(std::move(*converted));
    return {};
  }

 private:
  Result<Document> convert(Input::Opened& opened, size_t max_size) const {
    if (opened.format == Format::xml && output_.format() == Format::xml &&
        input_.xml().is_plain() && output_.xml().root.empty()) {
      const std::string& text = opened.tree.source();
      const XmlWatch watch(text.size());
      XmlListener nobody;
      WAYBILL_TRY(parse_xml(text, nobody));
      return output_.encoding().encode(text, Format::xml, max_size);
    }
    const auto top = input_.read(opened);
    WAYBILL_TRY(top);
    return output_.write(**top, opened.format, max_size);
  }

  Input input_;
  Output output_;
};

std::shared_ptr<const Step> make_convert(Options& options) {
  return std::make_shared<Convert>(options);
}

constexpr std::array<Bytes, 6> names{"convert", "map", "xslt", "filter", "split", "validate"};
constexpr std::array makers{make_convert, make_map,   make_xslt,
                            make_filter,  make_split, make_validate};

}  // namespace

std::span<const Bytes> step_names() {
  return names;
}

Result<std::shared_ptr<const Step>> make_step(Bytes name, const boost::json::value& definition) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) {
    return fail(Errc::malformed, "unknown step '{}'; the nearest valid one is '{}'", shown(name),
                nearest(shown(name), names));
  }
  Options options(definition);
  auto step = makers[found - names.begin()](options);
  WAYBILL_TRY(options.finish());
  return step;
}

}  // namespace waybill::transform
