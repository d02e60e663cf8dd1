#include "transform/formats.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "transform/charset.hpp"
#include "transform/json_text.hpp"

namespace waybill::transform {
namespace {

std::optional<Format> read_format(Options& options, Bytes key) {
  return options.choice<Format>(key, {"xml", "json", "csv"});
}

// JSON has none, but a text that is JSON after them must not be taken for CSV.
Bytes past_comments(Bytes text) {
  while (text.starts_with("//") || text.starts_with("/*")) {
    const Bytes end = text[1] == '/' ? Bytes("\n") : Bytes("*/");
    const size_t at = text.find(end, 2);
    text = at != Bytes::npos ? trimmed(text.substr(at + end.size())) : Bytes();
  }
  return text;
}

std::optional<char> read_separator(Options& options, Bytes key) {
  const auto given = options.text(key);
  if (given == "tab" || given == "\\t") {
    return '\t';
  }
  if (given && (given->size() != 1 || Bytes("\"\r\n").contains((*given)[0]))) {
    options.complain(key, "must be one ASCII character, or tab");
    return std::nullopt;
  }
  return given.transform([](Bytes text) { return text[0]; });
}

std::vector<std::string> read_columns(Options& options, Bytes key) {
  auto columns = options.texts(key);
  auto sorted = columns;
  std::ranges::sort(sorted);
  if (const auto twin = std::ranges::adjacent_find(sorted); twin != sorted.end()) {
    options.complain(key, fmt::format("has '{}' twice", shown(*twin)));
  }
  return columns;
}

std::vector<Path> read_elements(Options& options, Bytes key) {
  std::vector<Path> paths;
  for (const std::string& text : options.texts(key)) {
    auto path = options.take(key, Path::parse_plain(text));
    if (path && path->steps().empty()) {
      options.complain(key, "must name elements");
    } else if (path) {
      paths.push_back(std::move(*path));
    }
  }
  return paths;
}

std::string read_element_name(Options& options, Bytes key, Bytes fallback) {
  const auto name = options.text(key);
  if (name && !is_xml_name(Bytes(*name).substr(name->find(':') + 1))) {
    options.complain(key, "must be the name of an XML element");
  }
  return name.value_or(std::string(fallback));
}

std::string media_type(Bytes content_type) {
  std::string type(trimmed(content_type.substr(0, content_type.find(';'))));
  std::ranges::transform(type, type.begin(), [](uint8_t letter) { return std::tolower(letter); });
  return type;
}

}  // namespace

std::string read_charset(Options& options, Bytes key) {
  const auto charset = options.text(key);
  if (charset && !is_known_charset(*charset)) {
    options.complain(key, "must be a character set such as utf-8, windows-1251 or utf-16le");
  }
  return charset.value_or("");
}

std::optional<char> read_decimal_mark(Options& options, Bytes key) {
  return options.choice<bool>(key, {".", ","}).transform([](bool is_comma) {
    return is_comma ? ',' : '.';
  });
}

std::optional<Path> read_path(Options& options, Bytes key) {
  return options.text(key).and_then(
      [&](Bytes text) { return options.take(key, Path::parse(text)); });
}

std::optional<std::string> read_inlined(Options& options, Bytes key) {
  return options.text(key).and_then([&](std::string text) {
    return options.take(key, text_of({std::move(text), "text/plain; charset=utf-8"}, {}));
  });
}

Result<std::string> text_of(Document document, Bytes fallback_charset) {
  if (document.body.starts_with("\x1f\x8b") || document.body.starts_with("PK\3\4")) {
    return fail(ErrorCode::unreadable_document,
                "the document is not a text: it is compressed, or a spreadsheet's own file");
  }
  auto text = to_utf8(std::move(document.body), document.content_type, fallback_charset);
  if (const size_t zero = text ? text->find('\0') : Bytes::npos; zero != Bytes::npos) {
    return fail(ErrorCode::unreadable_document,
                "line {}: there is a zero byte; if the text is in UTF-16, declare that",
                line_after(Bytes(*text).substr(0, zero)));
  }
  return text;
}

Input::Input(Options& options)
    : from_(read_format(options, "from")), charset_(read_charset(options, "charset")) {
  xml_.lists = read_elements(options, "lists");
  xml_.ordered = read_elements(options, "ordered");
  xml_.strips_namespaces = options.flag("strip-namespaces").value_or(false);
  xml_.trims = csv_.trims = options.flag("trim").value_or(false);
  csv_.separator = read_separator(options, "separator");
  csv_.decimal = read_decimal_mark(options, "decimal").value_or('.');
  csv_.decimal_columns = options.texts("decimal-columns");
  csv_.has_header = options.flag("header").value_or(true);
  csv_.columns = read_columns(options, "columns");
  csv_.skipped_lines = options.count("skip-lines").value_or(0);
  csv_.allows_short_rows = options.flag("short-rows").value_or(false);
}

Result<Format> Input::format_of(Bytes text, Bytes content_type) const {
  const std::string type = media_type(content_type);
  const auto names = [&](Bytes word) {
    return type.ends_with(word) && type.size() > word.size() &&
           Bytes("/+-").contains(type[type.size() - word.size() - 1]);
  };
  if (names("csv") || names("separated-values")) {
    return Format::csv;
  }
  if (names("xml") || names("json")) {
    return names("xml") ? Format::xml : Format::json;
  }
  const Bytes start = past_comments(text);
  if (text.starts_with('<') || start.starts_with('{') || start.starts_with('[')) {
    return text.starts_with('<') ? Format::xml : Format::json;
  }
  if (csv_.separator || text.substr(0, 4 * kib).find_first_of(usual_separators) != Bytes::npos) {
    return Format::csv;
  }
  return fail(ErrorCode::unreadable_document,
              "line 1: neither the content type nor the text shows whether this is XML, JSON or "
              "CSV; say so with 'from'");
}

Result<std::unique_ptr<Input::Opened>> Input::open(Document document) const {
  const std::string content_type = document.content_type;
  auto text = text_of(std::move(document), charset_);
  WAYBILL_TRY(text);
  const Bytes content = trimmed(*text);
  if (content.empty()) {
    return fail(ErrorCode::unreadable_document, "the document is empty");
  }
  const auto format = from_ ? *from_ : format_of(content, content_type);
  WAYBILL_TRY(format);
  // Nearly any text would pass for CSV.
  if (format == Format::csv && ((content.starts_with('<') && content.ends_with('>') &&
                                 (content.contains("</") || content.ends_with("/>"))) ||
                                content.starts_with("{\"") || content.starts_with("[{"))) {
    return fail(ErrorCode::unreadable_document, "line 1: this is {}, and CSV is expected",
                content.starts_with('<') ? "XML" : "JSON");
  }
  auto opened = std::make_unique<Opened>(std::move(*text), *format);
  if (format == Format::csv && !csv_.separator &&
      media_type(content_type) == "text/tab-separated-values") {
    opened->tabbed.emplace(csv_).separator = '\t';
  }
  return opened;
}

Result<const Node*> Input::read(Opened& opened) const {
  if (opened.format != Format::csv) {
    return opened.format == Format::xml ? read_xml(opened.tree, xml_) : read_json(opened.tree);
  }
  auto rows = read_csv(opened.tree, csv(opened));
  if (!rows && !from_) {
    rows.error().text += " (it was read as CSV)";
  }
  return rows;
}

Encoding::Encoding(Options& options)
    : charset_(read_charset(options, "output-charset")),
      has_mark_(options.flag("byte-order-mark").value_or(false)) {
  charset_ = names_utf8(charset_) ? "" : charset_;
  if (has_mark_ && !charset_.empty()) {
    options.complain("byte-order-mark", "is for UTF-8; the character set utf-16 has its own");
  }
}

Result<Document> Encoding::encode(std::string text, Format format, size_t max_size) const {
  const Bytes charset = charset_.empty() ? "UTF-8" : Bytes(charset_);
  auto body = format == Format::xml ? encode_xml(declared_as(text, charset), charset, max_size)
                                    : from_utf8(std::move(text), charset);
  WAYBILL_TRY(body);
  if (has_mark_) {
    body->insert(0, byte_order_mark);
  }
  if (body->size() > max_size) {
    return too_large(max_size);
  }
  std::string type = format == Format::xml    ? "application/xml"
                     : format == Format::json ? "application/json"
                                              : "text/csv";
  if (!charset_.empty() || format == Format::csv) {
    type.append("; charset=").append(charset_.empty() ? "utf-8" : charset_);
  }
  return Document{std::move(*body), std::move(type)};
}

Output::Output(Options& options, const Input& input, std::optional<Format> fallback)
    : to_(read_format(options, "to").value_or(fallback.value_or(Format::json))),
      encoding_(options) {
  if (!fallback && options.find("to") == nullptr) {
    options.complain("to", "is missing: xml, json or csv");
  }
  xml_.root = read_element_name(options, "root", "");
  xml_.row = read_element_name(options, "row", "row");
  const CsvDialect& read = input.csv();
  csv_.separator =
      read_separator(options, "output-separator").or_else([&] { return read.separator; });
  csv_.decimal = read_decimal_mark(options, "output-decimal").value_or(read.decimal);
  csv_.decimal_columns = read.decimal_columns;
  csv_.has_header = options.flag("output-header").value_or(read.has_header);
  csv_.columns = read_columns(options, "output-columns");
  // A map's fields are its columns.
  if (csv_.columns.empty() && !fallback) {
    csv_.columns = read.columns;
  }
  csv_.rows = read_path(options, "rows");
  csv_.nests_json = options.choice<bool>("nested", {"refuse", "json"}).value_or(false);
  csv_.guards_formulas = options.flag("guard-formulas").value_or(false);
  csv_.newline = options.choice<bool>("newline", {"crlf", "lf"}).value_or(false) ? "\n" : "\r\n";
  if (to_ != Format::csv && csv_.rows) {
    options.complain("rows", "is for writing CSV; 'map' takes a part of a document");
  }
}

Result<Document> Output::write(const Node& top, Format from, size_t max_size) const {
  Result<std::string> text;
  if (to_ == Format::json) {
    WAYBILL_TRY(write_json(top, max_size, *text));
  } else {
    text =
        to_ == Format::xml ? write_xml(top, xml_, max_size) : write_csv(top, from, csv_, max_size);
    WAYBILL_TRY(text);
  }
  return encoding_.encode(std::move(*text), to_, max_size);
}

}  // namespace waybill::transform
