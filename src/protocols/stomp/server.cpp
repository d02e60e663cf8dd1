#include "protocols/stomp/server.hpp"
