#include "protocols/mqtt/server.hpp"
