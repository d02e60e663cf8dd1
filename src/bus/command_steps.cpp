#include "bus/command_steps.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/encodings.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "net/url.hpp"
#include "transform/charset.hpp"
#include "transform/tree.hpp"
#include "transform/xml_parser.hpp"

namespace waybill::bus {
namespace {

using transform::view;
using Attributes = std::map<Bytes, std::string>;

constexpr size_t most_steps = 100;
constexpr size_t longest_name = 100;
constexpr size_t longest_target = 8 * kib;
constexpr std::array<Bytes, 6> methods{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"};

std::unexpected<Error> refuse(const xmlNode* node, Bytes cause) {
  return fail(ErrorCode::command_refused, "line {}: {}", xmlGetLineNo(node), cause);
}

Bytes name_of(const xmlNode* node) {
  return cut_between_characters(view(node->name), longest_name);
}

bool is_control(char letter) {
  return static_cast<uint8_t>(letter) < ' ' || letter == '\x7f';
}

std::string text_in(const xmlNode* first) {
  std::string text;
  for (const xmlNode* node = first; node != nullptr; node = node->next) {
    text += node->type == XML_TEXT_NODE ? view(node->content) : "";
  }
  return text;
}

// What would be ignored is refused, since its sender expects it to have an effect.
Result<Attributes> attributes_of(const xmlNode* node, std::initializer_list<Bytes> known) {
  Attributes all;
  for (const xmlAttr* attribute = node->properties; attribute != nullptr;
       attribute = attribute->next) {
    const Bytes name = cut_between_characters(view(attribute->name), longest_name);
    if (attribute->ns != nullptr) {  // such as xsi:type, which serializers add
      continue;
    }
    if (std::ranges::count(known, name) == 0) {
      return refuse(node, fmt::format("<{}> has no attribute '{}'", name_of(node), name));
    }
    all[name] = text_in(attribute->children);
  }
  return all;
}

Result<> check_no_text(const xmlNode* node) {
  if (!trimmed(text_in(node->children)).empty()) {
    return refuse(node, fmt::format("<{}> takes no text", name_of(node)));
  }
  return {};
}

Result<> check_no_elements(xmlNode* node) {
  if (const xmlNode* child = xmlFirstElementChild(node)) {
    return refuse(child, fmt::format("<{}> takes no <{}>", name_of(node), name_of(child)));
  }
  return {};
}

// A malformed escape stays as it is.
std::string unescaped(Bytes text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = 0;
    const Bytes digits = text.substr(at + 1, 2);
    const bool is_escape =
        text[at] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    plain += is_escape ? static_cast<char>(byte) : text[at];
    at += is_escape ? 2 : 0;
  }
  return plain;
}

// Web servers differ in what they take for a parent folder or a separator, so this refuses
// whatever any of them might. Empty if the path will do.
Bytes fault_in_path(Bytes path) {
  if (!path.starts_with('/') || path.contains("//")) {
    return "must start with one slash, and name no host";
  }
  for (const auto part : std::views::split(path, '/')) {
    const std::string segment = unescaped(Bytes(part));
    if (segment.find_first_of("/\\%#") != Bytes::npos || !is_utf8(segment) ||
        std::ranges::any_of(segment, is_control)) {
      return "has a backslash, a '#', a control character, or an escape that hides something";
    }
    const Bytes name = Bytes(segment).substr(0, segment.find_first_of(";?"));
    if (name.contains('.') && name.find_first_not_of(". +") == Bytes::npos) {
      return "has a segment of dots, which could leave the prefix";
    }
  }
  return {};
}

Result<> read_body(xmlNode* node, CommandStep& step) {
  auto attributes = attributes_of(node, {"content-type"});
  WAYBILL_TRY(attributes);
  Bytes usual_type = "application/xml";
  if (xmlFirstElementChild(node) != nullptr) {
    transform::XmlOutput output(2 * max_command_size);
    for (xmlNode* child = node->children; child != nullptr; child = child->next) {
      output.write(child);
    }
    const auto written = output.take();
    WAYBILL_TRY(written);
    step.body = trimmed(*written);
  } else {
    step.body = text_in(node->children);
    const Bytes start = trimmed(step.body);
    if (!start.starts_with('<')) {
      usual_type = start.find_first_of("{[") == 0 ? "application/json" : "text/plain";
    }
  }
  step.content_type = (*attributes)["content-type"];
  if (step.content_type.empty()) {
    step.content_type = fmt::format("{}; charset=utf-8", usual_type);
  }
  if (step.content_type.size() > UINT8_MAX || std::ranges::any_of(step.content_type, is_control)) {
    return refuse(node, "the content-type is not one");
  }
  return {};
}

Result<> read_parameter(xmlNode* node, CommandStep& step) {
  auto attributes = attributes_of(node, {"name"});
  WAYBILL_TRY(attributes);
  WAYBILL_TRY(check_no_elements(node));
  if ((*attributes)["name"].empty()) {
    return refuse(node, "<param> needs a name");
  }
  step.query += fmt::format("{}{}={}", step.query.empty() ? "" : "&",
                            net::percent_encoded((*attributes)["name"]),
                            net::percent_encoded(text_in(node->children)));
  return {};
}

Result<CommandStep> read_rest(xmlNode* node) {
  auto attributes = attributes_of(node, {"name", "url-path", "method"});
  WAYBILL_TRY(attributes);
  const std::string& target = (*attributes)["url-path"];
  const size_t mark = std::min(target.find('?'), target.size());
  CommandStep step{.kind = CommandStep::Kind::rest,
                   .name = (*attributes)["name"],
                   .method = (*attributes)["method"],
                   .path = target.substr(0, mark),
                   .query = target.substr(std::min(mark + 1, target.size()))};
  if (const Bytes fault = fault_in_path(step.path); !fault.empty()) {
    return refuse(node, fmt::format("url-path {}", fault));
  }
  for (xmlNode* child = xmlFirstElementChild(node); child != nullptr;
       child = xmlNextElementSibling(child)) {
    if (name_of(child) == "param") {
      WAYBILL_TRY(read_parameter(child, step));
    } else if (name_of(child) == "body" && step.content_type.empty()) {
      WAYBILL_TRY(read_body(child, step));
    } else {
      return refuse(child, "<rest> takes only <param> and one <body>");
    }
  }
  if (step.query.contains('#') || step.path.size() + step.query.size() > longest_target) {
    return refuse(node, fmt::format("the path and the query must have no '#', and fit {}",
                                    format_size(longest_target)));
  }
  if (step.method.empty()) {
    step.method = step.content_type.empty() ? "GET" : "POST";
  }
  std::ranges::transform(step.method, step.method.begin(),
                         [](unsigned char letter) { return std::toupper(letter); });
  if (std::ranges::count(methods, step.method) == 0) {
    return refuse(node, "the method must be GET, HEAD, POST, PUT, PATCH or DELETE");
  }
  if (step.name.empty()) {
    step.name = cut_between_characters(step.path, longest_name);
  }
  return step;
}

Result<CommandStep> read_os(xmlNode* node) {
  auto attributes = attributes_of(node, {"name"});
  WAYBILL_TRY(attributes);
  WAYBILL_TRY(check_no_elements(node));
  return CommandStep{.name = (*attributes)["name"]};
}

Result<std::vector<CommandStep>> read_steps(Bytes body, Bytes content_type) {
  if (body.size() > max_command_size) {
    return fail(ErrorCode::command_refused, "it is over {}", format_size(max_command_size));
  }
  const auto text = transform::to_utf8(std::string(body), content_type);
  WAYBILL_TRY(text);
  const transform::XmlWatch watch(text->size());
  const auto dom = transform::parse_dom(*text);
  WAYBILL_TRY(dom);
  xmlNode* root = xmlDocGetRootElement(dom->get());
  if (const size_t count = xmlChildElementCount(root);
      name_of(root) != "commands" || count == 0 || count > most_steps) {
    return refuse(root, fmt::format("<commands> is expected, with 1 to {} steps", most_steps));
  }
  WAYBILL_TRY(check_no_text(root));
  std::vector<CommandStep> steps;
  for (xmlNode* node = xmlFirstElementChild(root); node != nullptr;
       node = xmlNextElementSibling(node)) {
    if (name_of(node) != "os" && name_of(node) != "rest") {
      return refuse(node, fmt::format("a step is <os> or <rest>, not <{}>", name_of(node)));
    }
    WAYBILL_TRY(check_no_text(node));
    auto step = name_of(node) == "os" ? read_os(node) : read_rest(node);
    WAYBILL_TRY(step);
    if (step->name.empty() || step->name.size() > longest_name) {
      return refuse(node, fmt::format("a step needs a name of at most {} bytes", longest_name));
    }
    steps.push_back(std::move(*step));
  }
  return steps;
}

}  // namespace

Result<std::vector<CommandStep>> read_command(Bytes body, Bytes content_type) {
  auto steps = read_steps(body, content_type);
  if (!steps) {
    steps.error().catalogued = ErrorCode::command_refused;
  }
  return steps;
}

}  // namespace waybill::bus
