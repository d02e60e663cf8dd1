#include "migration/broker_xml.hpp"

#include <algorithm>

#include <boost/algorithm/string/trim.hpp>

#include "remote/files.hpp"
#include "remote/text_files.hpp"
#include "transform/xml_parser.hpp"

namespace waybill::migration {
namespace {

using transform::view;

constexpr size_t max_file_size = 16 * mib;
constexpr size_t max_files = 256;
constexpr int max_include_depth = 8;

class Reader final : public transform::XmlListener {
 public:
  // Artemis keeps the file in etc/ of its instance.
  explicit Reader(const std::filesystem::path& file)
      : etc_(std::filesystem::absolute(file).parent_path()) {}

  Result<Element> read(const std::filesystem::path& file, int depth) {
    auto input = remote::Input::open(file.string());
    WAYBILL_TRY(input);
    const auto text = remote::read_text(*input, max_file_size);
    WAYBILL_TRY(text);
    name_ = input->name();
    open_ = {Element()};
    {
      const transform::XmlWatch watch(text->size());
      if (const auto parsed = transform::parse_xml(*text, *this); !parsed) {
        return fail(Errc::malformed, "{}: {}", name_, parsed.error().text);
      }
    }
    Element root = std::move(open_.front().children.at(0));
    WAYBILL_TRY(include_in(root, file.parent_path(), depth));
    return root;
  }

 private:
  void start(const transform::StartTag& tag) override {
    Element element{std::string(view(tag.name)), fmt::format("{}:{}", name_, tag.line)};
    for (size_t i = 0; i < tag.attributes.size(); i += 5) {
      element.attributes.emplace(view(tag.attributes[i]),
                                 filled({tag.attributes[i + 3], tag.attributes[i + 4]}));
    }
    open_.push_back(std::move(element));
  }

  void text(Bytes piece) override { open_.back().text += piece; }

  void end(const xmlChar* /*name*/, const xmlChar* /*prefix*/, const xmlChar* /*uri*/) override {
    Element element = std::move(open_.back());
    open_.pop_back();
    element.text = filled(std::move(element.text));
    open_.back().children.push_back(std::move(element));
  }

  // ${NAME} or ${NAME:DEFAULT}. One with no value stays, and is a mistake only where it is used.
  std::string filled(std::string text) const {
    for (size_t at = 0; (at = text.find("${", at)) != std::string::npos;) {
      const size_t end = text.find('}', at);
      if (end == std::string::npos) {
        break;
      }
      const std::string whole = text.substr(at, end + 1 - at);
      const std::string value = value_of(whole.substr(2, whole.size() - 3)).value_or(whole);
      text.replace(at, whole.size(), value);
      at += value.size();
    }
    return boost::trim_copy(text);
  }

  std::optional<std::string> value_of(const std::string& property) const {
    const size_t colon = property.find(':');
    const std::string name = property.substr(0, colon);
    if (const char* set = std::getenv(name.c_str())) {  // NOLINT(concurrency-mt-unsafe): one thread
      return set;
    }
    if (name == "artemis.instance" || name == "artemis.instance.etc") {
      return (name.ends_with("etc") ? etc_ : etc_.parent_path()).string();
    }
    return colon == std::string::npos ? std::nullopt : std::optional(property.substr(colon + 1));
  }

  Result<> include_in(Element& parent, const std::filesystem::path& folder, int depth) {
    for (Element& child : parent.children) {
      if (child.name != "include" || !child.attributes.contains("href")) {
        WAYBILL_TRY(include_in(child, folder, depth));
        continue;
      }
      if (depth == max_include_depth || ++included_ > max_files) {
        return fail(Errc::malformed, "{}: includes may be {} deep, and {} in all", child.place,
                    max_include_depth, max_files);
      }
      const std::string href = child.attribute("href");
      const std::filesystem::path named = href.starts_with("file:") ? href.substr(5) : href;
      // Files that were copied from their machine lie side by side.
      std::error_code unknown;
      const std::filesystem::path file =
          exists(folder / named, unknown) ? folder / named : folder / named.filename();
      if (!is_regular_file(file, unknown)) {
        return fail(Errc::not_found, "{}: the included file {} is missing; copy it to {}",
                    child.place, href, file.string());
      }
      auto included = read(file, depth + 1);
      WAYBILL_TRY(included);
      child = std::move(*included);
    }
    return {};
  }

  const std::filesystem::path etc_;
  std::string name_;
  std::vector<Element> open_;
  size_t included_ = 0;
};

}  // namespace

const Element* Element::child(Bytes wanted) const {
  const auto found = std::ranges::find(children, wanted, &Element::name);
  return found == children.end() ? nullptr : &*found;
}

std::string Element::attribute(const std::string& wanted) const {
  const auto found = attributes.find(wanted);
  return found == attributes.end() ? "" : found->second;
}

Result<Element> read_broker_xml(const std::filesystem::path& file) {
  auto root = Reader(file).read(file, 0);
  WAYBILL_TRY(root);
  if (const Element* core = root->name == "core" ? &*root : root->child("core")) {
    return *core;
  }
  return fail(Errc::malformed, "{}: {}", root->place,
              root->name == "beans" || root->name == "broker"
                  ? "this is not Artemis's broker.xml. ActiveMQ Classic's activemq.xml needs no "
                    "import, since its destinations are made on first use"
                  : "this is not Artemis's broker.xml, which has <core> inside <configuration>");
}

}  // namespace waybill::migration
