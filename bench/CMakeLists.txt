# The load generator and the relay. They share no code with the broker that they measure.
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_library(bench_wire INTERFACE)
target_include_directories(bench_wire INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(bench_wire INTERFACE cxx_std_23)
target_link_libraries(bench_wire INTERFACE fmt::fmt OpenSSL::SSL)

add_executable(load
  generator/amqp1_client.cpp
  generator/amqp_client.cpp
  generator/connections.cpp
  generator/main.cpp
  generator/mqtt_client.cpp
  generator/nats_client.cpp
  generator/openwire_client.cpp
  generator/options.cpp
  generator/report.cpp
  generator/run.cpp
  generator/stomp_client.cpp
  generator/usage.cpp)
target_link_libraries(load PRIVATE bench_wire CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(relay relay/main.cpp relay/relay.cpp)
target_link_libraries(relay PRIVATE bench_wire)

set_target_properties(load relay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Unlike those, it calls the product's own code.
add_executable(steps transform/main.cpp)
target_link_libraries(steps PRIVATE waybill_transform LibXml2::LibXml2)
set_target_properties(steps PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
