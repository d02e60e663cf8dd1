#include "bus/commands.hpp"

#include <openssl/sha.h>

#include "base/encodings.hpp"
#include "base/quantities.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "bus/command_steps.hpp"
#include "bus/error_log.hpp"
#include "transform/tree.hpp"

namespace waybill::bus {
namespace {

constexpr Duration usual_life = 1h;
constexpr size_t max_result_size = 2 * mib;

std::string seal_of(const engine::Publication& command) {
  const Table headers = command.properties().headers();
  TableWriter covered;
  for (const Bytes name :
       {envelope::source, envelope::message_id, envelope::destination, envelope::expires}) {
    covered.text(name, headers.text(name));
  }
  covered.text("type", command.properties().get(Property::content_type))
      .text("body", command.message().body);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(covered.bytes().data()), covered.bytes().size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

std::vector<std::string> destinations_of(Table headers) {
  std::vector<std::string> names;
  for (const auto part : std::views::split(headers.text(envelope::destination), ',')) {
    if (const Bytes name = trimmed(Bytes(part)); !name.empty()) {
      names.emplace_back(name);
    }
  }
  return names;
}

}  // namespace

Result<> complete_command(const engine::Context& context, engine::Publication& publication,
                          const System& source) {
  Properties properties = publication.properties();
  if (destinations_of(properties.headers()).empty()) {
    return fail(ErrorCode::missing_field,
                "{}destination not found; a command must say whom it is for",
                context.settings.envelope_prefix);
  }
  if (publication.message().body.size() > max_command_size) {
    return fail(ErrorCode::too_large, "a command may have {}", format_size(max_command_size));
  }
  if (properties.headers().text(envelope::expires).empty()) {
    const Time now = context.clock.now() - context.clock_error;
    TableWriter headers(properties.headers());
    headers.text(envelope::expires, source.zone.format(now + usual_life));
    properties.set(Property::headers, headers.bytes());
    publication.replace_properties(properties);
  }
  return {};
}

Result<> route_command(const Directory& directory, engine::Publication& publication,
                       const System& source, engine::Targets& targets) {
  if (!source.may_command) {
    return fail(ErrorCode::forbidden, "'{}' may not send commands; that takes may-command",
                source.address);
  }
  // That is a replay of a refused message, whose source an operator may have edited.
  if (publication.is_relayed && !publication.is_first_hop) {
    return fail(ErrorCode::forbidden, "a command is not replayed; its source must send it again");
  }
  const std::vector<std::string> names = destinations_of(publication.properties().headers());
  for (const std::string& name : names) {
    const auto is_named = [&](const System& system) { return system.is_named_by(name); };
    if (std::ranges::none_of(directory.systems(), is_named)) {
      return fail(ErrorCode::no_recipient, "the destination '{}' names no system", excerpt(name));
    }
  }
  std::ranges::transform(directory.find_systems(names), std::back_inserter(targets),
                         &System::queue);
  publication.annotate(seal_annotation, seal_of(publication));
  return {};
}

std::string describe_command(const engine::Publication& command) {
  const Table headers = command.properties().headers();
  std::string titles;
  if (const auto steps =
          read_command(command.message().body, command.properties().get(Property::content_type))) {
    for (const CommandStep& step : *steps) {
      titles += (titles.empty() ? "" : ", ") + step.title();
    }
  }
  return fmt::format("command {} to {} ({})", headers.text(envelope::message_id),
                     excerpt(headers.text(envelope::destination)),
                     titles.empty() ? "malformed" : excerpt(titles));
}

bool is_sealed(Bus& bus, const Message& message) {
  const engine::Publication command(message);
  const System* source =
      bus.directory().find_system(command.properties().headers().text(envelope::source));
  return source != nullptr && source->may_command &&
         message.annotations.text(seal_annotation) == seal_of(command);
}

Result<SentCommand> send_command(Bus& bus, const System& source, const System& recipient,
                                 Bytes body) {
  const std::string id = random_uuid();
  TableWriter headers;
  headers.text(envelope::source, source.address)
      .text(envelope::message_id, id)
      .text(envelope::destination, recipient.address);
  Properties properties;
  properties.set(Property::headers, headers.bytes());
  properties.set(Property::content_type, xml_content_type);
  const std::string encoded = properties.encode();
  engine::Publication command(Message{.properties = encoded, .body = body});
  engine::Targets targets;
  WAYBILL_TRY(complete_command(bus.engine().context(), command, source));
  WAYBILL_TRY(route_command(bus.directory(), command, source, targets));
  bus.notify({&recipient},
             {.data_type = engine::command_type,
              .data_action = "run",
              .headers = TableWriter(command.properties().headers(), {envelope::source}),
              .content_type = xml_content_type,
              .body = body,
              .source = source.address,
              .annotations = TableWriter(command.message().annotations)});
  return SentCommand{id, describe_command(command)};
}

std::optional<CommandResult> take_result(Bus& bus, Bytes user, Bytes address,
                                         const Properties& properties, Bytes body) {
  const Table said = properties.headers();
  const Bytes action = said.text(envelope::data_action);
  constexpr std::array outcomes{outcome::done, outcome::failed, outcome::refused,
                                outcome::unblocked};
  if (std::ranges::count(outcomes, action) == 0) {
    return std::nullopt;
  }
  const std::string id = excerpt(said.text(envelope::correlation_id), UINT8_MAX);
  const std::string destination = excerpt(said.text(envelope::destination), UINT8_MAX);
  const std::string cause = from_base64(said.text(envelope::error_message)).value_or("");
  Notice notice{.data_type = engine::command_result_type,
                .data_action = action,
                .content_type = xml_content_type,
                .body = body.substr(0, max_result_size),
                .source = address};
  notice.headers.text(envelope::correlation_id, id).text(envelope::destination, destination);
  if (action != outcome::done) {
    const bool is_refused = action == outcome::refused;
    notice.headers
        .text(envelope::error_code,
              name_of(is_refused ? ErrorCode::command_refused : ErrorCode::command_failed))
        .text(envelope::error_message, to_error_message(cause))
        .text(envelope::error_retry, "false");
  }
  if (bus.audit) {
    bus.audit(user, address,
              fmt::format("{} {} for {} ({}{}{})", engine::command_result_type, id, destination,
                          action, cause.empty() ? "" : ": ", excerpt(cause)));
  }
  if (const System* commander = bus.directory().find_system(destination);
      commander != nullptr && commander->may_command) {
    bus.notify({commander}, notice);
  }
  return CommandResult{id, std::string(action), std::string(notice.body)};
}

}  // namespace waybill::bus
