#include <algorithm>
#include <array>

#include "base/containers.hpp"
#include "base/text.hpp"
#include "transform/charset.hpp"
#include "transform/xml_parser.hpp"
#include "transform/xml_text.hpp"

namespace waybill::transform {
namespace {

constexpr Bytes instance_uri = "http://www.w3.org/2001/XMLSchema-instance";

// XML 1.0, productions 4 and 4a, without the colon.
bool is_name_letter(char32_t letter, bool is_first) {
  using Range = std::pair<char32_t, char32_t>;
  static constexpr std::array<Range, 14> starts{{{'a', 'z'},
                                                 {'A', 'Z'},
                                                 {0x37f, 0x1fff},
                                                 {'_', '_'},
                                                 {0xc0, 0xd6},
                                                 {0xd8, 0xf6},
                                                 {0xf8, 0x2ff},
                                                 {0x370, 0x37d},
                                                 {0x2070, 0x218f},
                                                 {0x2c00, 0x2fef},
                                                 {0x3001, 0xd7ff},
                                                 {0xf900, 0xfdcf},
                                                 {0xfdf0, 0xfffd},
                                                 {0x10000, 0xeffff}}};
  static constexpr std::array<Range, 5> others{
      {{'0', '9'}, {'-', '.'}, {0xb7, 0xb7}, {0x300, 0x36f}, {0x203f, 0x2040}}};
  const auto holds = [&](Range range) { return letter >= range.first && letter <= range.second; };
  return std::ranges::any_of(starts, holds) || (!is_first && std::ranges::any_of(others, holds));
}

// A parser would turn a raw CR into LF, and in an attribute any white space into a space.
Bytes escape_of(char letter, bool in_attribute) {
  switch (letter) {
    case '&':
      return "&amp;";
    case '<':
      return "&lt;";
    case '>':
      return "&gt;";
    case '\r':
      return "&#13;";
    case '"':
      return in_attribute ? "&quot;" : "";
    case '\n':
      return in_attribute ? "&#10;" : "";
    case '\t':
      return in_attribute ? "&#9;" : "";
    default:
      return {};
  }
}

void write_escaped(Bytes text, bool in_attribute, std::string& out) {
  const char* plain = text.data();
  for (const char& letter : text) {
    if (const Bytes escape = escape_of(letter, in_attribute); !escape.empty()) {
      out.append(plain, &letter - plain).append(escape);
      plain = &letter + 1;
    }
  }
  out.append(plain, text.data() + text.size() - plain);
}

Result<> check_characters(const Node& node, Bytes name) {
  for (Bytes rest = node.text(); !rest.empty();) {
    if (const auto byte = static_cast<uint8_t>(rest[0]); byte >= ' ' && byte != 0xef) {
      rest.remove_prefix(1);
      continue;
    }
    const auto letter = static_cast<uint32_t>(take_character(rest));
    if (letter < ' ' ? !white_space.contains(static_cast<char>(letter)) : letter >= 0xfffe) {
      return fail(ErrorCode::step_failed,
                  "line {}: '{}' has the character U+{:04X}, which XML cannot hold", node.line(),
                  shown(name), letter);
    }
  }
  return {};
}

class Writer {
 public:
  Writer(const XmlWriting& writing, size_t max_size) : writing_(writing), max_size_(max_size) {}

  Result<std::string> write(const Node& top) {
    const Node* only = top.is_object() && top.size() == 1 ? top.first() : nullptr;
    if (!writing_.root.empty()) {
      WAYBILL_TRY(element(writing_.root, top));
    } else if (only != nullptr && !only->is_list() && !only->name().starts_with('@') &&
               !only->name().starts_with('#')) {
      WAYBILL_TRY(element(only->name(), *only));
    } else {
      WAYBILL_TRY(element(top.is_list() ? "rows" : "root", top));
    }
    return std::move(out_);
  }

 private:
  // The prefix that the member declares, if it does.
  static Bytes prefix_declared_by(const Node& member) {
    constexpr Bytes start = "@xmlns:";
    const Bytes prefix = member.name().starts_with(start) ? member.name().substr(start.size()) : "";
    return !member.text().empty() && prefix != "xmlns" && is_xml_name(prefix) ? prefix : "";
  }

  static bool is_attribute(const Node& member) {
    return member.name().starts_with('@') && member.is_scalar() && !member.is_null();
  }

  bool is_declared(Bytes prefix) const {
    const auto found = prefixes_.find(prefix);
    return prefix == "xml" || (found != prefixes_.end() && found->second > 0);
  }

  void count_prefixes(const Node& node, int change) {
    for (const Node& member : node) {
      if (const Bytes prefix = prefix_declared_by(member); !prefix.empty()) {
        prefixes_[std::string(prefix)] += change;
      }
    }
  }

  void write_name(Bytes key) {
    if (const size_t colon = key.find(':');
        colon != Bytes::npos && is_declared(key.substr(0, colon))) {
      out_ += key.substr(0, colon + 1);
      key.remove_prefix(colon + 1);
    }
    if (is_xml_name(key) || key.empty()) {
      out_ += key.empty() ? "_x_" : key;
      return;
    }
    for (Bytes rest = key; !rest.empty();) {
      const char* start = rest.data();
      const char32_t letter = take_character(rest);
      out_ += is_name_letter(letter, start == key.data())
                  ? std::string(start, rest.data())
                  : fmt::format("_x{:04X}_", static_cast<uint32_t>(letter));
    }
  }

  Result<> attributes(const Node& node) {
    if (node.is_null()) {
      write_xml_attribute("xmlns:xsi", instance_uri, out_);
      write_xml_attribute("xsi:nil", "true", out_);
    }
    for (const Node& member : node) {
      if (!is_attribute(member)) {
        continue;
      }
      WAYBILL_TRY(check_characters(member, member.name()));
      if (prefix_declared_by(member).empty()) {
        out_ += ' ';
        write_name(member.name().substr(1));
        write_escaped_value(member.text());
      } else {
        write_xml_attribute(member.name().substr(1), member.text(), out_);
      }
    }
    return {};
  }

  void write_escaped_value(Bytes value) {
    write_escaped(value, true, out_.append("=\""));
    out_ += '"';
  }

  Result<> element(Bytes key, const Node& node) {
    count_prefixes(node, 1);
    const size_t name_at = (out_ += '<').size();
    write_name(key);
    const size_t name_size = out_.size() - name_at;
    WAYBILL_TRY(attributes(node));
    const size_t content_at = (out_ += '>').size();
    WAYBILL_TRY(node.is_list() ? repeated(writing_.row, node) : content(key, node, true));
    if (out_.size() == content_at) {
      out_.insert(content_at - 1, 1, '/');
    } else {
      out_.append("</").append(out_, name_at, name_size) += '>';
    }
    count_prefixes(node, -1);
    return out_.size() <= max_size_ ? Result<>() : too_large(max_size_);
  }

  Result<> repeated(Bytes key, const Node& list) {
    for (const Node& item : list) {
      WAYBILL_TRY(element(key, item));
    }
    return {};
  }

  Result<> content(Bytes key, const Node& node, bool has_tag) {
    WAYBILL_TRY(check_characters(node, key));
    write_escaped(node.text(), false, out_);
    if (out_.size() > max_size_) {
      return too_large(max_size_);
    }
    for (const Node& member : node) {
      const Bytes name = member.name();
      if (node.is_list() || (name == "#text" && member.is_scalar()) ||
          (name == "#content" && member.is_list())) {
        WAYBILL_TRY(content(key, member, false));
      } else if (!has_tag || !is_attribute(member)) {
        WAYBILL_TRY(member.is_list() ? repeated(name, member) : element(name, member));
      }
    }
    return {};
  }

  const XmlWriting& writing_;
  size_t max_size_;
  TextMap<int> prefixes_;  // how many open elements declare each
  std::string out_;
};

}  // namespace

Result<std::string> write_xml(const Node& top, const XmlWriting& writing, size_t max_size) {
  return Writer(writing, max_size).write(top);
}

void write_xml_attribute(Bytes name, Bytes value, std::string& out) {
  write_escaped(value, true, out.append(" ").append(name).append("=\""));
  out += '"';
}

bool is_xml_name(Bytes name) {
  for (Bytes rest = name; !rest.empty();) {
    const bool is_first = rest.size() == name.size();
    if (!is_name_letter(take_character(rest), is_first)) {
      return false;
    }
  }
  return !name.empty();
}

std::string declared_as(Bytes xml, Bytes charset) {
  xml.remove_prefix(std::min(xml.find_first_not_of(white_space), xml.size()));
  if (xml.starts_with("<?xml") && xml.size() > 5 && white_space.contains(xml[5])) {
    xml.remove_prefix(std::min(xml.find_first_not_of(white_space, xml.find('>') + 1), xml.size()));
  }
  return fmt::format("<?xml version=\"1.0\" encoding=\"{}\"?>\n", charset).append(xml);
}

Result<std::string> encode_xml(std::string xml, Bytes charset, size_t max_size) {
  if (names_utf8(charset)) {
    return xml;
  }
  auto exact = from_utf8(xml, charset);
  if (exact) {
    return exact;
  }
  // A reference means nothing in CDATA, which therefore becomes text, and breaks a name.
  const XmlWatch watch(xml.size());
  if (xml.contains("<![CDATA[")) {
    const auto dom = parse_dom(xml);
    if (!dom) {
      return exact;
    }
    XmlOutput output(max_size);
    output.write(reinterpret_cast<xmlNode*>(dom->get()));
    const auto plain = output.take();
    WAYBILL_TRY(plain);
    xml = declared_as(*plain, charset);
  }
  auto referred = from_utf8(std::move(xml), charset, Lacking::refer);
  XmlListener nobody;
  const auto again = to_utf8(referred.value_or(""), fmt::format(";charset={}", charset));
  return again && parse_xml(*again, nobody) ? referred : exact;
}

}  // namespace waybill::transform
