#include "transform/xml_parser.hpp"

#include <algorithm>
#include <utility>

#include <libxml/SAX2.h>
#include <libxml/parserInternals.h>

#include "base/text.hpp"
#include "transform/charset.hpp"
#include "transform/tree.hpp"

namespace waybill::transform {
namespace {

// libxml2 takes quadratic time in each of the first three.
constexpr size_t max_attributes = 1000;
constexpr int max_namespaces = 256;
constexpr int max_names = 250'000;
constexpr size_t max_entity_text = 1 * mib;

size_t count_attributes(Bytes tag) {
  size_t count = 0;
  for (size_t at = 0; (at = tag.find_first_of("\"'>", at)) != Bytes::npos && tag[at] != '>';) {
    at = std::min(tag.find(tag[at], at + 1), tag.size()) + 1;
    ++count;
  }
  return count;
}

// libxml2 compares all of a tag's attributes, or an ATTLIST's values, before we see any. A tag
// holds no `<`, so only a long stretch without one needs a look.
Result<> check_attributes(Bytes text) {
  constexpr size_t stretch = 4 * max_attributes;
  for (size_t at = text.find('<'); at != Bytes::npos && at + stretch < text.size();) {
    if (const size_t last = text.rfind('<', at + stretch); last > at) {
      at = last;
      continue;
    }
    const size_t next = text.find('<', at + 1);
    if (text[at + 1] != '!' && text[at + 1] != '?' &&
        count_attributes(text.substr(at, next - at)) > max_attributes) {
      return fail(ErrorCode::step_over_limit, "line {}: an element has more than {} attributes",
                  line_after(text.substr(0, at)), max_attributes);
    }
    if (text.substr(at).starts_with("<!ATTLIST") &&
        std::cmp_greater(std::ranges::count(text.substr(at, next - at), '|'), max_attributes)) {
      return fail(ErrorCode::step_over_limit, "line {}: the DOCTYPE lists more than {} values",
                  line_after(text.substr(0, at)), max_attributes);
    }
    at = next;
  }
  return {};
}

class Parser {
 public:
  // With no listener, it builds a DOM.
  Parser(XmlListener* listener, Cdata cdata) : listener_(listener), cdata_(cdata) {}

  Result<Dom> parse(Bytes text) {
    // Templates often leave a blank line above the declaration.
    const Bytes rest = text.substr(std::min(text.find_first_not_of(white_space), text.size()));
    if (rest.empty() || rest.size() > INT_MAX / 2) {
      return fail(ErrorCode::unreadable_document, "the XML is {}",
                  rest.empty() ? "empty" : "too long");
    }
    WAYBILL_TRY(check_attributes(text));
    context_.reset(xmlCreateMemoryParserCtxt(rest.data(), static_cast<int>(rest.size())));
    ensure(context_ != nullptr);
    context_->input->line = static_cast<int>(line_after({text.begin(), rest.begin()}));
    context_->_private = this;
    // HUGE lifts the limit on one text's size, and with it others, which this class replaces.
    xmlCtxtUseOptions(context_.get(), XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_HUGE |
                                          XML_PARSE_IGNORE_ENC | XML_PARSE_BIG_LINES |
                                          (cdata_ == Cdata::as_text ? XML_PARSE_NOCDATA : 0));
    set_handlers(*context_->sax);
    xmlParseDocument(context_.get());
    Dom dom(std::exchange(context_->myDoc, nullptr));
    WAYBILL_TRY(watch_.status());
    if (context_->wellFormed == 0) {
      return fail(ErrorCode::unreadable_document, "line {}: this is not well-formed XML", line());
    }
    return dom;
  }

 private:
  static Parser& of(void* context) {
    return *static_cast<Parser*>(static_cast<xmlParserCtxt*>(context)->_private);
  }

  void set_handlers(xmlSAXHandler& sax) const {
    sax.serror = [](void* context, xmlError* error) { of(context).report(*error); };
    sax.startElementNs = start;
    sax.endElementNs = end;
    sax.externalSubset = nullptr;
    sax.resolveEntity = nullptr;
    sax.entityDecl = declare_entity;
    sax.getEntity = find_entity;
    sax.elementDecl = nullptr;
    sax.notationDecl = nullptr;
    sax.attributeDecl = declare_attribute;
    sax.processingInstruction = [](void* context, const xmlChar* target, const xmlChar* data) {
      if (of(context).listener_ == nullptr) {
        xmlSAX2ProcessingInstruction(context, target, data);
      }
      of(context).check_limits();
    };
    if (listener_ != nullptr) {
      sax.comment = nullptr;
      sax.reference = nullptr;
      sax.characters = sax.ignorableWhitespace = [](void* context, const xmlChar* text, int size) {
        of(context).listener_->text(
            {reinterpret_cast<const char*>(text), static_cast<size_t>(size)});
      };
    }
  }

  size_t line() const { return context_->input->line; }

  void stop(std::unexpected<Error> error) {
    watch_.stop(std::move(error.error()));
    xmlStopParser(context_.get());
  }

  void refuse(Bytes cause) {
    stop(fail(ErrorCode::unreadable_document, "line {}: {}", line(), cause));
  }

  // A namespace's name is often no URI: it has spaces, or Cyrillic letters.
  void report(const xmlError& error) {
    if (error.level >= XML_ERR_ERROR && error.code != XML_WAR_NS_URI &&
        error.domain != XML_FROM_VALID && error.domain != XML_FROM_DTD) {
      // A missing name has one code wherever it is missing.
      const bool is_bare_ampersand = error.code == XML_ERR_ENTITYREF_SEMICOL_MISSING ||
                                     Bytes(error.message).starts_with("xmlParseEntityRef");
      refuse(fmt::format("this is not well-formed XML: {}", is_bare_ampersand
                                                                ? "an & must be written as &amp;"
                                                                : tidied(error.message)));
    }
  }

  bool check_limits() {
    const auto over = [&](int limit, Bytes what) {
      stop(fail(ErrorCode::step_over_limit, "line {}: there are more than {} {}", line(), limit,
                what));
    };
    if (depth_ > max_depth) {
      stop(too_deep(line()));
    } else if (context_->nsNr / 2 > max_namespaces) {
      over(max_namespaces, "namespaces in scope");
    } else if (xmlDictSize(context_->dict) > max_names) {
      over(max_names, "different names");
    } else if (watch_.is_stopped()) {
      xmlStopParser(context_.get());
    }
    return !watch_.is_stopped();
  }

  static void start(void* context, const xmlChar* name, const xmlChar* prefix, const xmlChar* uri,
                    int namespace_count, const xmlChar** namespaces, int attribute_count,
                    int defaulted, const xmlChar** attributes) {
    Parser& self = of(context);
    ++self.depth_;
    if (!self.check_limits()) {
      return;
    }
    if (self.listener_ != nullptr) {
      self.listener_->start({name, prefix, uri, std::span(namespaces, 2 * namespace_count),
                             std::span(attributes, 5 * attribute_count), self.line()});
    } else {
      xmlSAX2StartElementNs(context, name, prefix, uri, namespace_count, namespaces,
                            attribute_count, defaulted, attributes);
    }
  }

  static void end(void* context, const xmlChar* name, const xmlChar* prefix, const xmlChar* uri) {
    Parser& self = of(context);
    --self.depth_;
    if (self.watch_.is_stopped()) {
      xmlStopParser(self.context_.get());
    } else if (self.listener_ != nullptr) {
      self.listener_->end(name, prefix, uri);
    } else {
      xmlSAX2EndElementNs(context, name, prefix, uri);
    }
  }

  static void declare_entity(void* context, const xmlChar* name, int type, const xmlChar* public_id,
                             const xmlChar* system_id, xmlChar* content) {
    if (xmlGetPredefinedEntity(name) != nullptr) {
      return;
    }
    if (type != XML_INTERNAL_GENERAL_ENTITY || view(content).find_first_of("&<") != Bytes::npos) {
      return of(context).refuse(fmt::format(
          "the entity '{}' is refused: only plain text is allowed, with no file, address, markup "
          "or other entity",
          shown(view(name))));
    }
    xmlSAX2EntityDecl(context, name, type, public_id, system_id, content);
    of(context).check_limits();
  }

  static void declare_attribute(void* context, const xmlChar* /*element*/, const xmlChar* name,
                                int /*type*/, int /*use*/, const xmlChar* fallback,
                                xmlEnumeration* values) {
    xmlFreeEnumeration(values);
    if (fallback != nullptr) {
      of(context).refuse(fmt::format(
          "the DOCTYPE gives the attribute '{}' a default, which is refused", shown(view(name))));
    }
    of(context).check_limits();
  }

  static xmlEntity* find_entity(void* context, const xmlChar* name) {
    Parser& self = of(context);
    xmlEntity* entity = xmlGetDocEntity(self.context_->myDoc, name);
    if (entity == nullptr || self.context_->inSubset != 0) {
      return entity;
    }
    self.entity_text_ += entity->length;
    if (self.entity_text_ > max_entity_text) {
      self.stop(fail(ErrorCode::step_over_limit, "line {}: entities add more than {} MiB of text",
                     self.line(), max_entity_text / mib));
      return nullptr;
    }
    if (self.context_->instate == XML_PARSER_ATTRIBUTE_VALUE) {
      return entity;
    }
    // libxml2 passes such an entity on as text, with no parser or nodes of its own.
    self.plain_entity_ = *entity;
    self.plain_entity_.etype = XML_INTERNAL_PREDEFINED_ENTITY;
    return &self.plain_entity_;
  }

  XmlWatch& watch_ = XmlWatch::current();
  XmlListener* listener_;
  Cdata cdata_;
  Owned<xmlParserCtxt, xmlFreeParserCtxt> context_;
  size_t depth_ = 0;
  size_t entity_text_ = 0;
  xmlEntity plain_entity_{};
};

}  // namespace

Result<> parse_xml(Bytes text, XmlListener& listener) {
  WAYBILL_TRY(Parser(&listener, Cdata::as_text).parse(text));
  return {};
}

Result<Dom> parse_dom(Bytes text, Cdata cdata) {
  auto dom = Parser(nullptr, cdata).parse(text);
  if (dom && (*dom)->encoding == nullptr) {
    // Or libxml2 would write what is not ASCII in an attribute as references.
    (*dom)->encoding = xmlStrdup(xml_text("UTF-8"));
  }
  return dom;
}

xmlNode* next_element(xmlNode* element) {
  xmlNode* next = xmlFirstElementChild(element);
  for (; next == nullptr && element->type == XML_ELEMENT_NODE; element = element->parent) {
    next = xmlNextElementSibling(element);
  }
  return next;
}

XmlOutput::XmlOutput(size_t max_size) : max_size_(max_size) {
  const auto append = [](void* context, const char* bytes, int size) {
    auto& self = *static_cast<XmlOutput*>(context);
    return self.text_.append(bytes, size).size() > self.max_size_ ? -1 : size;
  };
  buffer_.reset(xmlOutputBufferCreateIO(append, nullptr, this, nullptr));
  ensure(buffer_ != nullptr);
}

void XmlOutput::write(xmlNode* node) const {
  xmlNodeDumpOutput(buffer(), node->doc, node, 0, 0, "UTF-8");
}

Result<std::string> XmlOutput::take() {
  xmlOutputBufferFlush(buffer());
  if (buffer_->error != 0) {
    return too_large(max_size_);
  }
  return std::exchange(text_, {});
}

}  // namespace waybill::transform
