#include <libxml/parser.h>
#include <libxml/xmlschemas.h>

#include "transform/formats.hpp"
#include "transform/json_schema.hpp"
#include "transform/json_text.hpp"
#include "transform/makers.hpp"
#include "transform/plain_json.hpp"
#include "transform/xml_parser.hpp"

namespace waybill::transform {
namespace {

using Validation = Owned<xmlSchemaValidCtxt, xmlSchemaFreeValidCtxt>;

Result<> verdict_in(const XmlWatch& watch) {
  if (watch.remarks().empty()) {
    return {};
  }
  // That is how libxml2 gives up on a pattern.
  if (const XmlWatch::Remark& first = watch.remarks()[0]; first.code == XML_SCHEMAV_INTERNAL) {
    return fail(ErrorCode::step_over_limit, "line {}: the schema takes too long on this value",
                first.line);
  }
  return fail(ErrorCode::invalid_document, "{}", watch.first_remark());
}

// Validates as the parser goes, since libxml2 cannot be stopped in the middle of a tree.
class StreamCheck : public XmlListener {
 public:
  explicit StreamCheck(xmlSchema* schema) : context_(xmlSchemaNewValidCtxt(schema)) {
    plug_.reset(xmlSchemaSAXPlug(context_.get(), &sax_, &data_));
    ensure(plug_ != nullptr);
    const auto locate = [](void* self, const char** file, unsigned long* line) {
      *file = nullptr;
      *line = static_cast<StreamCheck*>(self)->lines_.back();
      return 0;
    };
    xmlSchemaValidateSetLocator(context_.get(), locate, this);
  }

  // After a document that was cut short, libxml2 frees its keys' matchers only on a second run.
  ~StreamCheck() override {
    plug_.reset();
    plug_.reset(xmlSchemaSAXPlug(context_.get(), &sax_, &data_));
  }

  void start(const StartTag& tag) override {
    flush();
    lines_.push_back(tag.line);
    sax_->startElementNs(data_, tag.name, tag.prefix, tag.uri,
                         static_cast<int>(tag.namespaces.size() / 2), tag.namespaces.data(),
                         static_cast<int>(tag.attributes.size() / 5), 0, tag.attributes.data());
    check();
  }

  // In one piece, since the validator takes quadratic time to join many.
  void text(Bytes piece) override { text_ += piece; }

  void end(const xmlChar* name, const xmlChar* prefix, const xmlChar* uri) override {
    flush();
    sax_->endElementNs(data_, name, prefix, uri);
    check();
    lines_.pop_back();
  }

 private:
  void flush() {
    if (!text_.empty()) {
      sax_->characters(data_, xml_text(text_.c_str()), static_cast<int>(text_.size()));
      text_.clear();
    }
  }

  void check() {
    if (auto verdict = verdict_in(watch_); !verdict) {
      watch_.stop(std::move(verdict.error()));
    }
  }

  XmlWatch& watch_ = XmlWatch::current();
  xmlSAXHandler* sax_ = nullptr;
  void* data_ = nullptr;
  std::vector<size_t> lines_{1};
  std::string text_;
  Validation context_;
  Owned<xmlSchemaSAXPlugStruct, xmlSchemaSAXUnplug> plug_;
};

class Xsd {
 public:
  static Result<Xsd> compile(Bytes text) {
    XmlWatch watch(text.size());
    auto dom = parse_dom(text);
    WAYBILL_TRY(dom);
    for (xmlNode* at = xmlFirstElementChild(xmlDocGetRootElement(dom->get())); at != nullptr;
         at = xmlNextElementSibling(at)) {
      if (xmlHasProp(at, xml_text("schemaLocation")) != nullptr) {
        return fail(Errc::malformed,
                    "line {}: '{}' is refused, as a step reaches no file or address; the schema "
                    "must be in one piece",
                    xmlGetLineNo(at), view(at->name));
      }
    }
    Xsd xsd;
    xsd.dom_ = std::move(*dom);
    const Owned<xmlSchemaParserCtxt, xmlSchemaFreeParserCtxt> parser(
        xmlSchemaNewDocParserCtxt(xsd.dom_.get()));
    xsd.schema_.reset(xmlSchemaParse(parser.get()));
    WAYBILL_TRY(watch.status());
    if (!xsd.schema_) {
      return fail(Errc::malformed, "{}", watch.first_remark());
    }
    xsd.has_ids_ = text.contains(":ID") || text.contains("\"ID") || text.contains("'ID");
    return xsd;
  }

  Result<> check(Bytes text) const {
    const XmlWatch watch(text.size());
    StreamCheck stream(schema_.get());
    WAYBILL_TRY(parse_xml(text, stream));
    if (!has_ids_) {
      return {};
    }
    // libxml2 sees that an xs:ID is given twice only in a tree.
    const auto dom = parse_dom(text);
    WAYBILL_TRY(dom);
    xmlSchemaValidateDoc(Validation(xmlSchemaNewValidCtxt(schema_.get())).get(), dom->get());
    return verdict_in(watch);
  }

 private:
  Dom dom_;  // which the schema points into
  Owned<xmlSchema, xmlSchemaFree> schema_;
  bool has_ids_ = false;
};

class Validate : public Step {
 public:
  explicit Validate(Options& options) : charset_(read_charset(options, "charset")) {
    const auto xsd = read_inlined(options, "xsd");
    const json::value* schema = options.find("json-schema");
    if (xsd.has_value() == (schema != nullptr)) {
      options.complain("xsd", "or 'json-schema' is needed, and only one of them");
    } else if (xsd) {
      xsd_ = options.take("xsd", Xsd::compile(*xsd));
    } else {
      const auto text =
          schema->is_string() ? read_inlined(options, "json-schema") : plain_json(*schema);
      json_schema_ = options.take("json-schema", JsonSchema::compile(text.value_or("")));
    }
  }

  Result<> apply(Document document, Table /*envelope*/, const Limits& /*limits*/,
                 std::vector<Document>& made) const override {
    auto text = text_of(document, charset_);
    WAYBILL_TRY(text);
    if (xsd_) {
      WAYBILL_TRY(xsd_->check(*text));
    } else {
      Tree tree(std::move(*text));
      const auto top = read_json(tree);
      WAYBILL_TRY(top);
      WAYBILL_TRY(json_schema_->check(**top, tree.source().size()));
    }
    made.push_back(std::move(document));
    return {};
  }

 private:
  std::string charset_;
  std::optional<Xsd> xsd_;
  std::optional<JsonSchema> json_schema_;
};

}  // namespace

std::shared_ptr<const Step> make_validate(Options& options) {
  return std::make_shared<Validate>(options);
}

}  // namespace waybill::transform
