// What the steps share: the keys that say how a document is read and written. Any thread.
#pragma once

#include "transform/csv_text.hpp"
#include "transform/options.hpp"
#include "transform/step.hpp"
#include "transform/xml_text.hpp"

namespace waybill::transform {

std::string read_charset(Options& options, Bytes key);
std::optional<char> read_decimal_mark(Options& options, Bytes key);
std::optional<Path> read_path(Options& options, Bytes key);
// A text that may have been a file, and so have a byte-order mark.
std::optional<std::string> read_inlined(Options& options, Bytes key);

// The body in UTF-8, if it is a text.
Result<std::string> text_of(Document document, Bytes fallback_charset);

class Input {
 public:
  explicit Input(Options& options);

  struct Opened {
    Opened(std::string text, Format format) : tree(std::move(text)), format(format) {}

    Tree tree;
    Format format;
    std::optional<CsvReading> tabbed;  // where the content type gives the separator
  };

  std::optional<Format> format() const { return from_; }
  const XmlReading& xml() const { return xml_; }
  const CsvReading& csv() const { return csv_; }
  const CsvReading& csv(const Opened& opened) const {
    return opened.tabbed ? *opened.tabbed : csv_;
  }

  // Decodes it, and finds its format.
  Result<std::unique_ptr<Opened>> open(Document document) const;
  Result<const Node*> read(Opened& opened) const;

 private:
  Result<Format> format_of(Bytes text, Bytes content_type) const;

  std::optional<Format> from_;
  std::string charset_;
  XmlReading xml_;
  CsvReading csv_;
};

class Encoding {
 public:
  explicit Encoding(Options& options);

  // From UTF-8. XML gets its declaration here.
  Result<Document> encode(std::string text, Format format, size_t max_size) const;

 private:
  std::string charset_;
  bool has_mark_;
};

class Output {
 public:
  // With no fallback, `to` is required.
  Output(Options& options, const Input& input, std::optional<Format> fallback);

  Format format() const { return to_; }
  const XmlWriting& xml() const { return xml_; }
  const Encoding& encoding() const { return encoding_; }

  Result<Document> write(const Node& top, Format from, size_t max_size) const;

 private:
  Format to_;
  Encoding encoding_;
  XmlWriting xml_;
  CsvWriting csv_;
};

}  // namespace waybill::transform
