# The unit tests run the harness too.
add_library(amqp_harness STATIC amqp_conversation.cpp amqp_harness.cpp staging.cpp)
target_link_libraries(amqp_harness PUBLIC fakes waybill_protocols_amqp)
add_library(amqp1_harness STATIC amqp1_harness.cpp)
target_link_libraries(amqp1_harness PUBLIC amqp_harness waybill_protocols_amqp1)
add_library(stomp_harness STATIC stomp_harness.cpp)
target_link_libraries(stomp_harness PUBLIC amqp_harness waybill_protocols_stomp)
add_library(mqtt_harness STATIC mqtt_harness.cpp)
target_link_libraries(mqtt_harness PUBLIC amqp_harness waybill_protocols_mqtt)
add_library(openwire_harness STATIC openwire_harness.cpp)
target_link_libraries(openwire_harness PUBLIC amqp_harness waybill_protocols_openwire)

file(GLOB fuzz_sources CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS fuzz_sources)
  cmake_path(GET source STEM name)
  if(WAYBILL_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source}) # so that it is still compiled and linted
  endif()
  target_link_libraries(${name} PRIVATE amqp_harness mqtt_harness stomp_harness waybill_link
                        amqp1_harness openwire_harness waybill_transform)
endforeach()
