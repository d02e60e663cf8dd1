#include "connectors/xml_document.hpp"

#include "base/text.hpp"
#include "transform/tree.hpp"

namespace waybill::connectors {

using transform::view;

Bytes local_name(const xmlNode* element) {
  return element != nullptr ? view(element->name) : "";
}

Bytes namespace_of(const xmlNode* element) {
  return element != nullptr && element->ns != nullptr ? view(element->ns->href) : "";
}

std::vector<xmlNode*> find_elements(xmlNode* start, Bytes path) {
  std::vector<xmlNode*> found(start != nullptr ? 1 : 0, start);
  while (!path.empty()) {
    const Bytes step = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(step.size() + 1, path.size()));
    for (xmlNode* parent : std::exchange(found, {})) {
      for (xmlNode* child = xmlFirstElementChild(parent); child != nullptr;
           child = xmlNextElementSibling(child)) {
        if (step == "*" || step == local_name(child)) {
          found.push_back(child);
        }
      }
    }
  }
  return found;
}

xmlNode* find_element(xmlNode* start, Bytes path) {
  const std::vector<xmlNode*> found = find_elements(start, path);
  return found.empty() ? nullptr : found.front();
}

std::string find_text(xmlNode* start, Bytes path) {
  const size_t at = path.find('@');
  const xmlNode* element = find_element(start, path.substr(0, at));
  if (element == nullptr) {
    return {};
  }
  xmlChar* found =
      at == Bytes::npos
          ? xmlNodeGetContent(element)
          : xmlGetProp(element, transform::xml_text(std::string(path.substr(at + 1)).c_str()));
  std::string text(trimmed(view(found)));
  xmlFree(found);
  return text;
}

Result<std::string> standing_alone(xmlNode* element) {
  for (const xmlNode* above = element->parent; above->type == XML_ELEMENT_NODE;
       above = above->parent) {
    for (const xmlNs* one = above->nsDef; one != nullptr; one = one->next) {
      xmlNewNs(element, one->href, one->prefix);  // it refuses a prefix that is there
    }
  }
  transform::XmlOutput output(INT_MAX);
  output.write(element);
  WAYBILL_TRY(transform::XmlWatch::current().status());
  return output.take();
}

std::string xml_escaped(Bytes text) {
  std::string escaped;
  for (const char letter : text) {
    if (Bytes("<>&\"'\r\n\t").contains(letter)) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

}  // namespace waybill::connectors
