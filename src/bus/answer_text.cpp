#include "bus/answer_text.hpp"

#include <algorithm>

#include <boost/json/parse.hpp>
#include <libxml/HTMLparser.h>
#include <libxml/parser.h>

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "transform/charset.hpp"
#include "transform/xml_watch.hpp"

namespace waybill::bus {
namespace {

using transform::view;
using Tree = transform::Owned<xmlDoc, xmlFreeDoc>;

// All this runs on the engine's thread.
constexpr size_t most_examined = 256 * kib;
constexpr size_t most_quoted = 1000;
constexpr Bytes blanks = " \t\r\n";

bool holds_word(Bytes text, Bytes small_word) {
  const auto small = [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter | ' ' : letter;
  };
  return !std::ranges::search(text, small_word, {}, small).empty();
}

template <typename Test>
std::string replace_runs(Bytes text, Test belongs, Bytes replacement) {
  std::string made;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!belongs(text[at])) {
      made += text[at];
    } else if (at == 0 || !belongs(text[at - 1])) {
      made += replacement;
    }
  }
  return made;
}

Bytes content_type_of(const net::HttpAnswer& answer) {
  return answer.header("Content-Type").value_or("");
}

// Old Russian servers declare nothing, or UTF-8, and send windows-1251.
std::string decoded_body(const net::HttpAnswer& answer) {
  Bytes body = Bytes(answer.body).substr(0, most_examined);
  if (answer.is_cut || body.size() < answer.body.size()) {
    body = cut_between_characters(body, body.size() - std::min<size_t>(body.size(), 4));
  }
  for (const Bytes type : {content_type_of(answer), Bytes("text/plain; charset=utf-8"),
                           Bytes("text/plain; charset=windows-1251")}) {
    if (auto text = transform::to_utf8(std::string(body), type); text && is_utf8(*text)) {
      return std::move(*text);
    }
  }
  return to_valid_utf8(std::string(body));
}

Tree parse_markup(Bytes text, bool is_html) {
  constexpr int options = XML_PARSE_RECOVER | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                          XML_PARSE_NONET | XML_PARSE_IGNORE_ENC;
  const transform::XmlWatch watch(text.size());
  const auto read = is_html ? htmlReadMemory : xmlReadMemory;
  return Tree(read(text.data(), static_cast<int>(text.size()), nullptr, "UTF-8", options));
}

// In document order, and never into an entity, which might hold a billion laughs.
template <typename Test>
const xmlNode* find_node(const xmlNode* top, Test is_wanted) {
  for (const xmlNode* node = top; node != nullptr;) {
    if (is_wanted(*node)) {
      return node;
    }
    if (node->type == XML_ELEMENT_NODE && node->children != nullptr) {
      node = node->children;
      continue;
    }
    while (node != top && node->next == nullptr) {
      node = node->parent;
    }
    node = node == top ? nullptr : node->next;
  }
  return nullptr;
}

bool is_element(const xmlNode& node, Bytes name) {
  return node.type == XML_ELEMENT_NODE && net::is_same_word(view(node.name), name);
}

std::string text_under(const xmlNode* top) {
  std::string text;
  find_node(top, [&](const xmlNode& node) {
    const bool is_text = node.type == XML_TEXT_NODE || node.type == XML_CDATA_SECTION_NODE;
    if (is_text && !is_element(*node.parent, "script") && !is_element(*node.parent, "style")) {
      text.append(view(node.content)).append(" ");
    }
    return false;
  });
  return text;
}

// 1C's <descr>, the bus's own <logs>, SOAP's faults, OData's errors and a page's title.
std::string text_of_markup(Bytes text, bool is_html) {
  const Tree tree = parse_markup(text, is_html);
  const xmlNode* root = tree ? xmlDocGetRootElement(tree.get()) : nullptr;
  for (const Bytes name : {"descr", "logs", "faultstring", "Reason", "message", "title"}) {
    std::string found =
        text_under(find_node(root, [&](const xmlNode& node) { return is_element(node, name); }));
    if (found.find_first_not_of(blanks) != Bytes::npos) {
      return found;
    }
  }
  return root != nullptr ? text_under(root) : std::string(text);
}

std::string text_of_json(const boost::json::value& value) {
  if (const auto* text = value.if_string()) {
    return {text->data(), text->size()};
  }
  if (const auto* list = value.if_array(); list != nullptr && !list->empty()) {
    return text_of_json(list->front());
  }
  if (const auto* object = value.if_object()) {
    for (const Bytes key : {"message", "error_description", "detail", "reason", "error",
                            "odata.error", "errors", "logs", "text", "value", "title"}) {
      const auto found = std::ranges::find_if(
          *object, [&](const auto& field) { return net::is_same_word(field.key(), key); });
      if (std::string text = found != object->end() ? text_of_json(found->value()) : "";
          !text.empty()) {
        return text;
      }
    }
  }
  return {};
}

bool is_password_field(const xmlNode& node) {
  for (const xmlAttr* one = is_element(node, "input") ? node.properties : nullptr; one != nullptr;
       one = one->next) {
    if (view(one->name) == "type" && one->children != nullptr &&
        net::is_same_word(view(one->children->content), "password")) {
      return true;
    }
  }
  return false;
}

}  // namespace

// The body's own look decides, since errors often come with the content type of a success.
std::string useful_text_of(const net::HttpAnswer& answer) {
  std::string text = decoded_body(answer);
  text.erase(0, text.find_first_not_of(blanks));
  if (text.contains('\0')) {
    return {};  // not text at all
  }
  if (text.starts_with('<')) {
    const bool is_html = !text.starts_with("<?xml") &&
                         (holds_word(content_type_of(answer), "html") || holds_word(text, "<html"));
    return text_of_markup(text, is_html);
  }
  boost::system::error_code not_json;
  const boost::json::value value = boost::json::parse(text, not_json);
  std::string said = text_of_json(value);
  return said.empty() ? text : said;
}

bool is_login_page(const net::HttpAnswer& answer) {
  if (answer.body.empty() || !holds_word(content_type_of(answer), "text/html") ||
      !holds_word(Bytes(answer.body).substr(0, most_examined), "password")) {
    return false;
  }
  const Tree tree = parse_markup(decoded_body(answer), true);
  return tree && find_node(xmlDocGetRootElement(tree.get()), is_password_field) != nullptr;
}

std::string fit_to_show(std::string text, const std::vector<std::string>& secrets) {
  // Marking them in place also hides those that overlap.
  constexpr char mark = '\0';
  const std::string whole = text;
  std::ranges::replace(text, mark, ' ');
  for (const std::string& secret : secrets) {
    for (size_t at = whole.find(secret); secret.size() > 3 && at != Bytes::npos;
         at = whole.find(secret, at + secret.size())) {
      text.replace(at, secret.size(), secret.size(), mark);
    }
  }
  text = to_valid_utf8(replace_runs(text, [](char letter) { return letter == mark; }, "***"));
  return std::string(cut_between_characters(text, most_quoted));
}

std::string with_status(const net::HttpAnswer& answer, Bytes text) {
  const auto is_blank = [](unsigned char code) { return code <= ' ' || code == 0x7f; };
  std::string line = replace_runs(fmt::format("HTTP {}: {} ", answer.status, text), is_blank, " ");
  line.resize(line.size() - (std::ranges::all_of(text, is_blank) ? 2 : 1));
  return line;
}

}  // namespace waybill::bus
