#include "definitions/document.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/text.hpp"
#include "base/version.hpp"

namespace waybill::definitions {
namespace {

// RabbitMQ keeps two of our kinds among its `parameters`.
constexpr Bytes operator_policy_component = "operator_policy";
constexpr Bytes limits_component = "vhost-limits";

class Reader {
 public:
  Reader(const json::object& document, std::optional<Bytes> host, bool prunes)
      : document_(document),
        // RabbitMQ's releases add fields of their own. In a file that a person wrote, one is a
        // slip.
        strict_(!document.contains("rabbit_version") && !document.contains("rabbitmq_version")),
        prunes_(prunes) {
    request_.host = host;
  }

  Result<Request> run() {
    for (const auto& section : document_) {
      if (auto read = read_section(section.key(), section.value()); !read) {
        return fault_at(section.key(), read.error());
      }
    }
    return std::move(request_);
  }

 private:
  Result<> read_section(Bytes key, const json::value& value) {
    const std::string name = boost::replace_all_copy(std::string(key), "-", "_");
    const Kind* kind = find_kind(name);
    if (kind == nullptr && name != "parameters") {
      return skip_section(name);
    }
    // A section whose items were lost in editing must not prune them all.
    if (!value.is_array() && (prunes_ || !value.is_null())) {
      return fail(Errc::malformed, "'{}' must be a list; an empty one is written []", key);
    }
    if (request_.host && kind != nullptr && !kind->is_in_host()) {
      if (value.is_array() && !value.get_array().empty()) {
        request_.skipped.emplace_back(key);
      }
      return {};
    }
    if (prunes_) {
      const auto kinds =
          kind != nullptr ? std::vector{kind} : std::vector{&operator_policies(), &vhost_limits()};
      request_.pruned.insert(request_.pruned.end(), kinds.begin(), kinds.end());
    }
    for (size_t index = 0; value.is_array() && index < value.get_array().size(); ++index) {
      const json::value& item = value.get_array()[index];
      const std::string pointer = fmt::format("/{}/{}", key, index);
      if (auto read =
              kind != nullptr ? read_item(*kind, item, pointer) : read_parameter(item, pointer);
          !read) {
        return fault_at(std::to_string(index), read.error());
      }
    }
    return {};
  }

  Result<> skip_section(Bytes name) {
    if (!strict_ || name == "global_parameters") {
      return {};
    }
    std::vector<Bytes> names;
    std::ranges::transform(all_kinds(), std::back_inserter(names), &Kind::name);
    const Bytes shown = cut_between_characters(name, 64);
    return fail(Errc::malformed, "unknown key '{}'; the nearest valid one is '{}'", shown,
                nearest(shown, names));
  }

  Result<> read_item(const Kind& kind, json::value value, const std::string& pointer) {
    if (request_.host && value.is_object()) {
      value.get_object()["vhost"] = *request_.host;
    }
    Form form(value);
    Item item = kind.read(form);
    WAYBILL_TRY(form.finish(strict_));
    if (!strict_ && &kind == &exchanges() && text_at(item, "name").starts_with("amq.")) {
      return {};  // RabbitMQ's own
    }
    if (!strict_ && &kind == &users() && !form.table("limits").empty()) {
      request_.ignored.push_back(
          fmt::format("the limits of user '{}' have no meaning in Waybill", kind.label(item)));
    }
    request_.wanted.push_back({&kind, std::move(item), pointer});
    return {};
  }

  Result<> read_parameter(const json::value& parameter, const std::string& pointer) {
    Form form(parameter);
    const std::string component = form.text("component");
    const std::string name = form.text("name", "");
    const std::string host = form.text("vhost", "/");
    const json::value* value = form.find("value");
    WAYBILL_TRY(form.finish(false));
    if (component != operator_policy_component && component != limits_component) {
      request_.ignored.push_back(fmt::format(
          "the {} parameter '{}' in vhost '{}' has no meaning in Waybill", component, name, host));
      return {};
    }
    if (value == nullptr || !value->is_object()) {
      return fault_at("value", {Errc::malformed, "'value' must be an object with named fields"});
    }
    Result<> read;
    if (component == operator_policy_component) {
      json::object policy = value->get_object();
      policy["vhost"] = host;
      policy["name"] = name;
      read = read_item(operator_policies(), policy, pointer);
    } else {
      for (const auto& limit : value->get_object()) {
        const json::object item{{"vhost", host}, {"name", limit.key()}, {"value", limit.value()}};
        read = read ? read_item(vhost_limits(), item, pointer) : read;
      }
    }
    return read ? read : fault_at("value", {read.error().code, read.error().text});
  }

  const json::object& document_;
  const bool strict_;
  const bool prunes_;
  Request request_;
};

json::array as_parameters(json::object& document) {
  json::array parameters;
  const auto add = [&](json::object& item, Bytes component,
                       const json::value& name) -> json::object& {
    json::object parameter{{"component", component}, {"name", name}, {"value", json::object()}};
    if (const json::value* host = item.if_contains("vhost")) {
      parameter["vhost"] = *host;
    }
    return parameters.emplace_back(parameter).get_object()["value"].get_object();
  };
  for (json::value& policy : document[operator_policies().name()].get_array()) {
    json::object& value = add(policy.get_object(), operator_policy_component, policy.at("name"));
    value = policy.get_object();
    value.erase("vhost");
    value.erase("name");
  }
  json::object* limits = nullptr;
  json::value host;
  for (json::value& limit : document[vhost_limits().name()].get_array()) {
    json::object& item = limit.get_object();
    const json::value its_host = item.contains("vhost") ? item["vhost"] : "";
    if (std::exchange(host, its_host) != its_host) {
      limits = &add(item, limits_component, "limits");
    }
    (*limits)[text_at(item, "name")] = item["value"];
  }
  document.erase(operator_policies().name());
  document.erase(vhost_limits().name());
  return parameters;
}

}  // namespace

Result<Request> read_document(const json::value& document, std::optional<Bytes> host, bool prunes) {
  if (!document.is_object()) {
    return fail(Errc::malformed,
                "definitions must be an object with keys such as 'queues' and 'users'");
  }
  return Reader(document.get_object(), host, prunes).run();
}

json::object export_document(engine::Engine& engine, const ExportOptions& options) {
  json::object document;
  if (!options.native) {
    document = {{"rabbit_version", rabbitmq_version},
                {"rabbitmq_version", rabbitmq_version},
                {"product_name", "Waybill"},
                {"product_version", version()}};
  }
  for (const Kind* kind : all_kinds()) {
    if (options.host && !kind->is_in_host()) {
      continue;
    }
    json::array items;
    list(*kind, engine, options.host, [&](Item item) {
      if (!options.secrets) {
        kind->hide_secrets(item);
      }
      if (options.host) {
        item.erase("vhost");
      }
      items.push_back(std::move(item));
    });
    document[kind->name()] = std::move(items);
  }
  if (!options.native) {
    json::array parameters = as_parameters(document);
    document["parameters"] = std::move(parameters);
    document["global_parameters"] = json::array();
  }
  return document;
}

}  // namespace waybill::definitions
