#include "connectors/soap_service.hpp"

#include <fmt/chrono.h>

#include "base/encodings.hpp"
#include "base/quantities.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "bus/answer_text.hpp"
#include "bus/envelope_check.hpp"
#include "connectors/templates.hpp"
#include "transform/charset.hpp"
#include "transform/tree.hpp"
#include "transform/xml_text.hpp"

namespace waybill::connectors {
namespace {

using Is = bus::Verdict::Is;

constexpr Bytes soap_1_1 = "http://schemas.xmlsoap.org/soap/envelope/";
constexpr Bytes soap_1_2 = "http://www.w3.org/2003/05/soap-envelope";
constexpr Bytes wss = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-";

bool is_envelope(const xmlNode* root) {
  return local_name(root) == "Envelope" &&
         (namespace_of(root) == soap_1_1 || namespace_of(root) == soap_1_2);
}

std::string envelope_of(Bytes soap_namespace, Bytes header, Bytes body) {
  return fmt::format(
      R"(<soap:Envelope xmlns:soap="{}">{}<soap:Body>{}</soap:Body></soap:Envelope>)",
      soap_namespace, header.empty() ? "" : fmt::format("<soap:Header>{}</soap:Header>", header),
      body);
}

Result<> add_header(xmlNode* envelope, Bytes header) {
  const XmlDocument made(envelope_of(namespace_of(envelope), header, ""));
  if (made.root() == nullptr) {
    return std::unexpected(made.error());
  }
  xmlNode* place = find_element(envelope, "Header");
  if (place == nullptr) {
    place = xmlNewDocNode(envelope->doc, envelope->ns, transform::xml_text("Header"), nullptr);
    xmlAddPrevSibling(envelope->children, place);
  }
  for (xmlNode* block : find_elements(made.root(), "Header/*")) {
    xmlNode* copy = xmlDocCopyNode(block, envelope->doc, 1);
    // Or an element with no namespace would fall into the envelope's default one.
    xmlNewNs(copy, transform::xml_text(""), nullptr);
    xmlAddChild(place, copy);
  }
  return {};
}

// Services that are set up for MTOM wrap even a plain envelope in MIME. It is the first part.
// Returns whether there are more.
bool unwrap_mime(net::HttpAnswer& answer) {
  const Bytes body = answer.body;
  const size_t start = body.find("--");
  const size_t head_end = body.find("\r\n\r\n", start);
  if (!bus::starts_in_any_case(answer.header("Content-Type").value_or(""), "multipart/") ||
      head_end == Bytes::npos) {
    return false;
  }
  const std::string boundary =
      fmt::format("\r\n{}", body.substr(start, body.find("\r\n", start) - start));
  const Bytes rest = body.substr(head_end + 4);
  const size_t end = rest.find(boundary);
  const bool has_more = end != Bytes::npos && !rest.substr(end + boundary.size()).starts_with("--");
  answer.body = std::string(rest.substr(0, end));
  return has_more;
}

// "soap:Client.Authentication" gives "Client".
Bytes class_of(Bytes code) {
  code.remove_prefix(code.find(':') + 1);
  return code.substr(0, code.find('.'));
}

// Of WS-Security. They would be the same for any message.
bool is_about_login(Bytes code) {
  constexpr std::array<Bytes, 6> codes{"FailedAuthentication",     "InvalidSecurity",
                                       "InvalidSecurityToken",     "MessageExpired",
                                       "SecurityTokenUnavailable", "UnsupportedSecurityToken"};
  return std::ranges::count(codes, class_of(code)) > 0;
}

}  // namespace

std::string SoapService::fill_xml(Bytes pattern, const Values& values) {
  return fill_in(pattern, [&](Bytes name) { return xml_escaped(values(name)); }).value_or("");
}

std::string SoapService::read_xml_template(Form& form, Bytes key, std::optional<Bytes> fallback) {
  std::string pattern = read_template(form, key, fallback);
  const std::string text = fill_xml(pattern, [](Bytes /*name*/) { return "a"; });
  const XmlDocument document(key == "header" ? envelope_of(soap_1_1, text, "") : text);
  if (document.root() == nullptr && (!pattern.empty() || !fallback)) {
    form.complain(key, "will not do: " + document.error().text);
  }
  return pattern;
}

json::object SoapService::read_keys(Form& form) {
  using definitions::spelling;
  json::object settings = definitions::read_endpoint_keys(form);
  const json::value* version = form.find("version");
  const bool is_1_2 = version != nullptr && (*version == "1.2" || *version == 1.2);
  if (version != nullptr && !is_1_2 && *version != "1.1" && *version != 1.1) {
    form.complain("version", "must be 1.1 or 1.2");
  }
  settings["version"] = is_1_2 ? "1.2" : "1.1";
  settings["action"] = read_template(form, "action", "");
  settings["header"] = read_xml_template(form, "header", "");
  settings["ws_user"] = form.name(spelling(form, "ws-user", "ws_user"), "");
  settings["ws_digest"] = form.flag(spelling(form, "ws-digest", "ws_digest"), false);
  if (const Bytes key = spelling(form, "ws-password", "ws_password"); form.has(key)) {
    settings["ws_password"] = form.text(key);
    if (settings.at("ws_password") != "" && settings.at("ws_user") == "") {
      form.complain(key, "needs a 'ws-user'");
    }
  }
  return settings;
}

SoapService::SoapService(const Site& site)
    : clock_(site.bus.loop().clock()),
      settings_(site.settings),
      caller_(site.bus.loop(), site.bus.http_envelope(), definitions::endpoint_of(settings_)) {}

std::string SoapService::security_header(Bytes soap_namespace) const {
  if (settings_.at("ws_user") == "") {
    return {};
  }
  const bool is_digest = settings_.at("ws_digest") == true;
  const Bytes password = text_at(settings_, "ws_password");
  const std::string nonce = sha1_of(random_token()).substr(0, 16);
  const std::string created =
      fmt::format("{:%FT%T}Z", fmt::gmtime(clock_.now().time_since_epoch() / 1s));
  return fmt::format(
      R"(<wsse:Security xmlns:wsse="{0}wssecurity-secext-1.0.xsd" )"
      R"(xmlns:wsu="{0}wssecurity-utility-1.0.xsd" xmlns:env="{1}" env:mustUnderstand="1">)"
      R"(<wsse:UsernameToken><wsse:Username>{2}</wsse:Username>)"
      R"(<wsse:Password Type="{0}username-token-profile-1.0#{3}">{4}</wsse:Password>)"
      R"(<wsse:Nonce EncodingType="{0}soap-message-security-1.0#Base64Binary">{5}</wsse:Nonce>)"
      R"(<wsu:Created>{6}</wsu:Created></wsse:UsernameToken></wsse:Security>)",
      wss, soap_namespace, xml_escaped(text_at(settings_, "ws_user")),
      is_digest ? "PasswordDigest" : "PasswordText",
      is_digest ? to_base64(sha1_of(fmt::format("{}{}{}", nonce, created, password)))
                : xml_escaped(password),
      to_base64(nonce), created);
}

Result<SoapService::Request> SoapService::prepare(Bytes xml, Bytes action,
                                                  const Values& values) const {
  const std::string name = fill_in(action, values).value();
  if (std::ranges::any_of(name, [](unsigned char code) {
        return code < ' ' || code == 0x7f || code == '"' || code == '\\';
      })) {
    return fail(Errc::malformed, "its action has a quote, a backslash or a control character");
  }
  const XmlDocument document(xml);
  xmlNode* root = document.root();
  if (root == nullptr) {
    return std::unexpected(document.error());
  }
  const bool is_whole = is_envelope(root);
  if (is_whole && find_element(root, "Body") == nullptr) {
    return fail(Errc::malformed, "its envelope has no Body");
  }
  const Bytes usual = settings_.at("version") == "1.2" ? soap_1_2 : soap_1_1;
  const Bytes soap_namespace = is_whole ? namespace_of(root) : usual;
  const std::string header =
      security_header(soap_namespace) + fill_xml(text_at(settings_, "header"), values);
  Request request;
  if (is_whole && header.empty()) {
    request.body = transform::declared_as(xml, "UTF-8");
  } else {
    WAYBILL_TRY(is_whole ? add_header(root, header) : Result<>());
    const auto text = standing_alone(root);
    WAYBILL_TRY(text);
    request.body =
        transform::declared_as(is_whole ? *text : envelope_of(usual, header, *text), "UTF-8");
  }
  if (soap_namespace == soap_1_1) {
    request.headers = {{"Content-Type", "text/xml; charset=utf-8"},
                       {"SOAPAction", fmt::format(R"("{}")", name)}};
  } else {
    const std::string parameter = name.empty() ? "" : fmt::format(R"(; action="{}")", name);
    request.headers = {{"Content-Type", "application/soap+xml; charset=utf-8" + parameter}};
  }
  return request;
}

void SoapService::call(Request request, size_t max_answer_size,
                       std::function<void(const Answer&)> done) {
  caller_.call(
      {.headers = std::move(request.headers),
       .body = request.body,
       .max_answer_size = max_answer_size},
      [this, done = std::move(done)](net::HttpOutcome outcome) { hear(std::move(outcome), done); });
}

bus::Verdict SoapService::without_password(bus::Verdict verdict) const {
  const std::string password(text_at(settings_, "ws_password"));
  verdict.failure.words =
      bus::fit_to_show(std::move(verdict.failure.words), {password, xml_escaped(password)});
  return verdict;
}

bus::Verdict SoapService::judge_fault(xmlNode* fault) const {
  const std::string code = find_text(fault, "faultcode") + find_text(fault, "Code/Value");
  const std::string subcode = find_text(fault, "Code/Subcode/Value");
  std::string detail = find_text(fault, "detail") + find_text(fault, "Detail");
  bus::Verdict verdict = caller_.failed(
      is_about_login(code) || is_about_login(subcode) ? Is::unreachable : Is::refused,
      fmt::format("{}{}{}: {}{}{}{}", code, subcode.empty() ? "" : "/", subcode,
                  find_text(fault, "faultstring"), find_text(fault, "Reason/Text"),
                  detail.empty() ? "" : "; ", detail));
  verdict.can_retry_help = class_of(code) != "Client" && class_of(code) != "Sender";
  return verdict;
}

void SoapService::hear(net::HttpOutcome outcome,
                       const std::function<void(const Answer&)>& done) const {
  const bool has_attachments = outcome && unwrap_mime(*outcome);
  Answer answer{caller_.fault_in(outcome)};
  std::string text;
  if (outcome && !outcome->is_cut && !(answer.fault && answer.fault->is != Is::refused)) {
    text = transform::to_utf8(outcome->body, outcome->header("Content-Type").value_or(""))
               .value_or(to_valid_utf8(outcome->body));
  }
  const XmlDocument document(text);
  answer.body = is_envelope(document.root()) ? find_element(document.root(), "Body") : nullptr;
  xmlNode* fault = find_element(answer.body, "Fault");
  // A service that gives a code of the bus's convention has said all there is to say.
  const bool has_own_code =
      answer.fault && answer.fault->failure.code != name_of(ErrorCode::refused);
  if (fault != nullptr && namespace_of(fault) == namespace_of(answer.body) && !has_own_code) {
    answer.fault = judge_fault(fault);
  } else if (!answer.fault && outcome->is_cut) {
    answer.loss = "the answer is over " + format_size(outcome->body.size());
  } else if (!answer.fault && answer.body == nullptr && !trimmed(text).empty()) {
    answer.fault = caller_.failed(
        Is::unreachable,
        bus::with_status(*outcome, "the answer is not SOAP: " + bus::useful_text_of(*outcome)));
  } else if (has_attachments) {
    answer.loss = "the answer has attachments, which are not read";
  }
  answer.fault = answer.fault.transform([&](auto any) { return without_password(std::move(any)); });
  done(answer);
}

}  // namespace waybill::connectors
