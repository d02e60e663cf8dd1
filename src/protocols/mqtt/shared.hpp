// What all of a server's connections use. The engine's thread only.
#pragma once

#include "protocols/mqtt/sessions.hpp"

namespace waybill::mqtt {

struct Shared {
  Shared(engine::Engine& given, const Settings& chosen) : engine(given), settings(chosen) {}

  engine::Engine& engine;
  const Settings settings;
  Publisher publisher{engine.context(), settings.max_retained};
  Wills wills{engine, publisher};
  Sessions sessions{engine, settings, wills};
  Buffer properties;  // of the delivery at hand
};

}  // namespace waybill::mqtt
