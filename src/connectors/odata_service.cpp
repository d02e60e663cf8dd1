#include "connectors/odata_service.hpp"

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "bus/answer_text.hpp"
#include "connectors/batch.hpp"
#include "connectors/templates.hpp"
#include "connectors/xml_document.hpp"
#include "transform/charset.hpp"
#include "transform/json_text.hpp"

namespace waybill::connectors {
namespace {

using Is = bus::Verdict::Is;
using transform::Node;

// In the shape, `f` stands for a hexadecimal digit and `9` for a decimal one.
bool has_shape(Bytes text, Bytes shape) {
  return std::ranges::equal(text, shape, [](unsigned char code, char wanted) {
    if (wanted == 'f' || wanted == '9') {
      return (wanted == 'f' ? std::isxdigit(code) : std::isdigit(code)) != 0;
    }
    return code == static_cast<unsigned char>(wanted);
  });
}

// It leaves what OData's own syntax needs, which 1C's examples leave too.
std::string escaped(Bytes text, Bytes kept) {
  std::string made;
  for (const char& letter : text) {
    made += kept.contains(letter) ? std::string(1, letter) : net::percent_encoded({&letter, 1});
  }
  return made;
}

// 1C's own number for the error. Nothing if the answer is not one of OData's errors.
std::optional<std::string> error_code_in(Bytes text, const Node* json) {
  if (json != nullptr) {
    const Node* error = json->find("odata.error");
    return error != nullptr ? std::optional<std::string>(text_in(*error, "code")) : std::nullopt;
  }
  if (!text.substr(0, 200).contains("error")) {
    return std::nullopt;
  }
  const XmlDocument document(text);
  return local_name(document.root()) == "error" ? std::optional(find_text(document.root(), "code"))
                                                : std::nullopt;
}

}  // namespace

bool is_guid(Bytes text) {
  return has_shape(text, "ffffffff-ffff-ffff-ffff-ffffffffffff");
}

Result<> check_odata_name(Bytes name) {
  if (name.empty() || !is_utf8(name) || !std::ranges::all_of(name, [](unsigned char code) {
        return code >= 0x80 || code == '_' || std::isalnum(code) != 0;
      })) {
    return fail(Errc::malformed, "'{}' is not a name of letters, digits and underscores",
                transform::shown(name));
  }
  return {};
}

Bytes text_in(const Node& object, Bytes name) {
  const Node* member = object.is_object() ? object.find(name) : nullptr;
  return member != nullptr ? member->text() : "";
}

std::string odata_guid(Bytes guid) {
  return fmt::format("guid'{}'", guid);
}

std::string odata_literal(const Node& value) {
  const Bytes text = value.text();
  if (value.kind() != transform::Kind::text) {
    return std::string(value.is_null() ? "null" : text);
  }
  if (is_guid(text) || has_shape(text, "9999-99-99T99:99:99")) {
    return is_guid(text) ? odata_guid(text) : fmt::format("datetime'{}'", text);
  }
  std::string quoted = "'";
  for (const char letter : text) {
    quoted.append(letter == '\'' ? 2 : 1, letter);
  }
  return quoted + "'";
}

ODataService::ODataService(const Site& site, size_t max_answer_size)
    : max_answer_size_(max_answer_size),
      root_(text_at(site.settings, "url")),
      caller_(site.bus.loop(), site.bus.http_envelope(), definitions::endpoint_of(site.settings)) {
  root_.erase(root_.find_last_not_of('/') + 1);
}

void ODataService::call(const Request& request, Done done) {
  std::string target = caller_.target();
  target.erase(target.find_last_not_of('/') + 1);
  // A slash inside quotes is part of a key.
  bool is_quoted = false;
  target += '/';
  for (const char& letter : request.path) {
    is_quoted ^= letter == '\'';
    target += escaped({&letter, 1}, is_quoted ? "':" : "'()=,/");
  }
  target += request.wants_atom ? "?$format=atom" : "?$format=json";
  for (const auto& [name, value] : request.query) {
    target += fmt::format("&{}={}", name, escaped(value, "'(),:/"));
  }
  net::HttpHeaders headers{
      {"Accept", request.wants_atom ? "application/atom+xml" : "application/json"}};
  if (!request.body.empty()) {
    headers.emplace_back("Content-Type", "application/json; charset=utf-8");
  }
  caller_.call({request.method, target, std::move(headers), request.body, max_answer_size_},
               [this, wants_atom = request.wants_atom, done = std::move(done)](
                   const net::HttpOutcome& outcome) { hear(outcome, wants_atom, done); });
}

void ODataService::hear(const net::HttpOutcome& outcome, bool wants_atom, const Done& done) const {
  Answer answer{caller_.fault_in(outcome)};
  if (!outcome) {
    done(answer);
    return;
  }
  auto decoded = transform::to_utf8(outcome->body, outcome->header("Content-Type").value_or(""));
  const bool is_readable = decoded.has_value();
  transform::Tree tree(std::move(decoded).value_or(""));
  answer.text = trimmed(tree.source());
  answer.json =
      answer.text.starts_with('{') ? transform::read_json(tree).value_or(nullptr) : nullptr;
  const auto fail_as = [&](Is is, Bytes lead = {}) {
    answer.fault = caller_.failed(
        is, bus::with_status(*outcome, fmt::format("{}{}", lead, bus::useful_text_of(*outcome))));
  };
  const unsigned status = outcome->status;
  if (const auto code = error_code_in(answer.text, answer.json)) {
    // 1C itself has answered, and about this one set or object: 20 is a lack of rights.
    if (!answer.fault || status == 404 || (status == 401 && code == "20")) {
      fail_as(Is::refused);
    }
    answer.is_missing = status == 404 && code == "9";
    if (status == 400) {
      answer.fault->can_retry_help = false;
    }
  } else if (!answer.fault && outcome->is_cut) {
    answer.fault =
        caller_.failed(Is::refused, "the answer is over " + format_size(max_answer_size_));
  } else if (!answer.fault && answer.json == nullptr &&
             (!is_readable || (!answer.text.empty() && !wants_atom))) {
    fail_as(Is::unreachable, "the answer is not OData: ");
  }
  done(answer);
}

ODataSource::ODataSource(const Site& site, Inlet& inlet)
    : inlet_(inlet),
      settings_(site.settings),
      service_(site, parse_size(text_at(settings_, "max_answer")).value()) {}

void ODataSource::call(const ODataService::Request& request, ODataService::Done done) {
  service_.call(request, [this, done = std::move(done)](const ODataService::Answer& answer) {
    answer.fault ? inlet_.failed(answer.fault->failure.words) : done(answer);
  });
}

void ODataSource::get_rows(ODataService::Query query, std::function<void(const Node&)> done) {
  call({.path = std::string(text_at(settings_, "entity")), .query = std::move(query)},
       [this, done = std::move(done)](const ODataService::Answer& answer) {
         const Node* rows = answer.json != nullptr ? answer.json->find("value") : nullptr;
         rows != nullptr && rows->is_list() ? done(*rows)
                                            : inlet_.failed("the answer is not a list of objects");
       });
}

void ODataSource::store(std::vector<Item> items, std::function<void()> done) {
  send_batch(inlet_, std::move(items),
             [this, done = std::move(done)](const std::vector<Sent>& outcomes) {
               if (expect_on_disk(inlet_, outcomes)) {
                 done();
               }
             });
}

Item ODataSource::item_of(Bytes entity, Bytes key, std::string body, Bytes epoch) {
  entity.remove_prefix(entity.rfind('.') + 1);  // "StandardODATA."
  return {
      .fields = {{"message-id", uuid_of({entity, epoch, body})}, {"object-id", std::string(key)}},
      .body = std::move(body),
      .guessed_type = "application/json; charset=utf-8",
      .fallbacks = {{"data-type", std::string(entity)}, {"data-action", "update"}}};
}

// A register's set of records goes by the document that has made it.
Item ODataSource::item_of(Bytes entity, const Node& row, Bytes epoch) {
  std::string body;
  ensure(transform::write_json(row, SIZE_MAX, body).has_value());
  Bytes key;
  for (const Bytes name : {"Ref_Key", "Recorder_Key", "Recorder"}) {
    key = key.empty() ? text_in(row, name) : key;
  }
  return item_of(entity, key, std::move(body), epoch);
}

void ODataSource::rest() {
  inlet_.succeeded();
  inlet_.poll_in(span_at(settings_, "poll_every"));
}

}  // namespace waybill::connectors
