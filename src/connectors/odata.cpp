// The kind `odata`, and its recipient, which writes objects to a 1C:Enterprise base. Every write
// names its object's key, so one that is repeated changes nothing.
#include <boost/algorithm/string/join.hpp>

#include "base/text.hpp"
#include "connectors/batch.hpp"
#include "connectors/odata_service.hpp"
#include "connectors/templates.hpp"
#include "connectors/verdicts.hpp"
#include "transform/formats.hpp"
#include "transform/json_text.hpp"

namespace waybill::connectors {
namespace {

using definitions::spelling;
using transform::Node;
using Answer = ODataService::Answer;

constexpr std::array<Bytes, 6> operations{"create",       "update", "delete",
                                          "mark-deleted", "post",   "unpost"};

bool is_operation(Bytes name) {
  return std::ranges::count(operations, name) > 0;
}

json::object read_service(Form& form) {
  json::object settings = definitions::read_endpoint_keys(form);
  if (text_at(settings, "url").find_first_of("?#") != Bytes::npos) {
    form.complain("url", "must be the service's root, which ends in /odata/standard.odata");
  }
  return settings;
}

std::string read_name(Form& form, Bytes key, std::optional<Bytes> fallback = {}) {
  std::string name = form.name(key, fallback);
  form.check(key, check_odata_name(name));
  return name;
}

json::object read_odata_source(Form& form) {
  json::object settings = read_service(form);
  settings["poll_every"] =
      definitions::read_span(form, spelling(form, "poll-every", "poll_every"), "10s", 24h);
  read_max_answer(form, settings);
  if (form.has("plan") == form.has("entity")) {
    form.take({Errc::malformed, "either 'plan' or 'entity' is expected"});
  } else if (form.has("plan")) {
    const std::string plan = read_name(form, "plan");
    constexpr Bytes prefix = "ExchangePlan_";
    settings["plan"] = plan.starts_with(prefix) ? plan.substr(prefix.size()) : plan;
    settings["node"] = form.text("node");
    if (!is_guid(text_at(settings, "node"))) {
      form.complain("node", "must be the Ref_Key of a node of the plan");
    }
    settings["format"] = form.text("format", "json");
    if (settings.at("format") != "json" && settings.at("format") != "atom") {
      form.complain("format", "must be json or atom");
    }
  } else {
    settings["entity"] = read_name(form, "entity");
    settings["by"] = read_name(form, "by", "DataVersion");
    settings["filter"] = form.text("filter", "");
    const Bytes key = spelling(form, "page-size", "page_size");
    const int64_t size = form.integer(key, settings.at("by") == "DataVersion" ? 5000 : 200);
    if (size < 1 || size > 100'000) {
      form.complain(key, "must be from 1 to 100000");
    }
    settings["page_size"] = size;
  }
  return settings;
}

json::object read_odata_recipient(Form& form) {
  json::object settings = read_service(form);
  settings["entity"] = read_template(form, "entity", "{data-type}");
  settings["key"] = definitions::read_list(form, "key", check_odata_name);
  settings["operational"] = form.flag("operational", false);
  const json::value* given = form.find("actions");
  const json::value& actions = settings["actions"] = given != nullptr ? *given : json::object();
  if (!actions.is_object() || !std::ranges::all_of(actions.get_object(), [](const auto& one) {
        return one.value().is_string() && is_operation(one.value().get_string());
      })) {
    form.complain("actions",
                  "must give each data action one of create, update, delete, mark-deleted, post "
                  "and unpost");
  }
  return settings;
}

struct Write {
  Bytes operation;
  std::string entity;
  std::string address;  // "Catalog_Goods(guid'...')"
  std::string fields;   // a JSON object, or empty
  std::string fields_with_key;
  bus::Recipient::Done done;
};

class Writer final : public bus::Recipient {
 public:
  explicit Writer(const Site& site)
      : bus_(site.bus),
        settings_(site.settings),
        key_fields_(texts_at(settings_, "key")),
        verdicts_(bus_.loop().clock()),
        service_(site, 64 * mib) {}

  void deliver(const Message& message, MessageId /*id*/, Done done) override {
    auto planned = plan(message);
    if (!planned) {
      verdicts_.refuse(std::move(done), "it cannot go by OData: " + planned.error().text);
      return;
    }
    planned->done = std::move(done);
    const auto write = std::make_shared<const Write>(std::move(*planned));
    if (write->operation == "delete" || write->operation == "mark-deleted") {
      remove(write);
    } else {
      write->fields.empty() ? finish(write) : update(write);
    }
  }

 private:
  using WriteRef = std::shared_ptr<const Write>;

  Result<Write> plan(const Message& message) const {
    const Fields fields = fields_of(bus_, message);
    WAYBILL_TRY(check_is_no_report(fields));
    const Bytes action = field(fields, "data-action");
    const json::value* mapped = settings_.at("actions").as_object().if_contains(action);
    const auto* known =
        std::ranges::find(operations, mapped != nullptr ? Bytes(mapped->as_string()) : action);
    if (known == operations.end()) {
      return fail(Errc::malformed, "'actions' does not say what '{}' is to do", action);
    }
    Write write{*known, filled(text_at(settings_, "entity"), fields)};
    WAYBILL_TRY(check_odata_name(write.entity));
    auto text = transform::text_of(
        {std::string(message.body), std::string(field(fields, "content-type"))}, {});
    const bool removes = write.operation == "delete" || write.operation == "mark-deleted";
    const bool needs_body = write.operation == "create" || write.operation == "update";
    // The body of a removal may be anything, and then the object's id is the key.
    const bool has_body =
        removes ? text && trimmed(*text).starts_with('{') : needs_body || !message.body.empty();
    if (has_body && !text) {
      return std::unexpected(text.error());
    }
    transform::Tree tree(has_body ? std::move(*text) : "{}");
    const auto object = transform::read_json(tree);
    WAYBILL_TRY(object);
    if (!(*object)->is_object()) {
      return fail(Errc::malformed, "the body is not a JSON object");
    }
    const auto guid = key_fields_.empty() ? guid_of(**object, fields, write) : std::string();
    WAYBILL_TRY(guid);
    const auto key = guid->empty() ? compound_key_of(**object) : odata_guid(*guid);
    WAYBILL_TRY(key);
    write.address = fmt::format("{}({})", write.entity, *key);
    if (const std::string members = members_of(**object, !needs_body);
        needs_body || !members.empty()) {
      write.fields = fmt::format("{{{}}}", members);
      write.fields_with_key = guid->empty() ? write.fields
                                            : fmt::format(R"({{"Ref_Key":"{}"{}{}}})", *guid,
                                                          members.empty() ? "" : ",", members);
    }
    return write;
  }

  static Result<std::string> guid_of(const Node& object, const Fields& fields, const Write& write) {
    constexpr Bytes empty_reference = "00000000-0000-0000-0000-000000000000";
    const Bytes own = text_in(object, "Ref_Key");
    const Bytes id = field(fields, "object-id");
    if (!own.empty() && own != empty_reference) {
      return is_guid(own) ? Result<std::string>(own)
                          : fail(Errc::malformed, "its Ref_Key is not a GUID");
    }
    if (!id.empty()) {
      return is_guid(id) ? std::string(id) : uuid_of({write.entity, id});
    }
    if (write.operation == "create" || (write.operation == "post" && object.size() > 0)) {
      return uuid_of({write.entity, field(fields, "source"), field(fields, "message-id")});
    }
    return fail(Errc::malformed, "it has neither a Ref_Key nor an object id");
  }

  Result<std::string> compound_key_of(const Node& object) const {
    std::vector<std::string> parts;
    for (const std::string& name : key_fields_) {
      const Node* value = object.find(name);
      if (value == nullptr || !value->is_scalar()) {
        return fail(Errc::malformed, "it lacks '{}', which is part of the key", name);
      }
      parts.push_back(fmt::format("{}={}", name, odata_literal(*value)));
    }
    return boost::join(parts, ",");
  }

  // Without what another base has added to an object that was read from it. Writing `Posted` would
  // set the flag and make no movements.
  std::string members_of(const Node& object, bool will_post) const {
    std::string text;
    for (const Node& member : object) {
      const Bytes name = member.name();
      if (name.starts_with("odata.") || name.ends_with("@navigationLinkUrl") ||
          name == "DataVersion" || (name == "Ref_Key" && key_fields_.empty()) ||
          (name == "Posted" && will_post)) {
        continue;
      }
      transform::write_json_string(name, text.append(text.empty() ? "" : ","));
      ensure(transform::write_json(member, SIZE_MAX, text += ':').has_value());
    }
    return text;
  }

  void update(const WriteRef& write) {
    service_.call({.method = "PATCH", .path = write->address, .body = write->fields},
                  [this, write](const Answer& answer) {
                    answer.is_missing ? create(write) : go_on(write, answer);
                  });
  }

  void create(const WriteRef& write) {
    service_.call({.method = "POST", .path = write->entity, .body = write->fields_with_key},
                  [this, write](const Answer& answer) { go_on(write, answer); });
  }

  void go_on(const WriteRef& write, const Answer& answer) {
    answer.fault ? write->done(*answer.fault) : finish(write);
  }

  void finish(const WriteRef& write) {
    ODataService::Request request{.method = "POST", .path = write->address + "/Unpost"};
    if (write->operation == "post") {
      request.path = write->address + "/Post";
      request.query = {
          {"PostingModeOperational", settings_.at("operational") == true ? "true" : "false"}};
    } else if (write->operation != "unpost") {
      write->done({});
      return;
    }
    service_.call(request, [write](const Answer& answer) {
      write->done(answer.fault.value_or(bus::Verdict()));
    });
  }

  void remove(const WriteRef& write) {
    const bool marks = write->operation == "mark-deleted";
    service_.call(
        {.method = marks ? "PATCH" : "DELETE",
         .path = write->address,
         .body = marks ? R"({"DeletionMark":true})" : ""},
        [write](const Answer& answer) {
          write->done(answer.fault && !answer.is_missing ? *answer.fault : bus::Verdict());
        });
  }

  bus::Bus& bus_;
  const json::object settings_;
  const std::vector<std::string> key_fields_;  // empty: Ref_Key
  Verdicts verdicts_;
  ODataService service_;
};

}  // namespace

const Kind& odata() {
  static const Kind kind{.name = "odata",
                         .read_recipient = read_odata_recipient,
                         .make_recipient = [](const Site& site) -> std::unique_ptr<bus::Recipient> {
                           return std::make_unique<Writer>(site);
                         },
                         .read_source = read_odata_source,
                         .make_source = make_odata_source,
                         .has_endpoint = true,
                         .keeps_cursor = true};
  return kind;
}

}  // namespace waybill::connectors
