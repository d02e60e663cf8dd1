find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit ${unit_sources})
# The tests take far longer to compile than to run.
target_compile_options(unit PRIVATE -O0 -g0)
target_link_libraries(unit PRIVATE amqp_harness mqtt_harness stomp_harness waybill_files
                      amqp1_harness openwire_harness waybill_migration waybill_link waybill_membership
                      waybill_schedules waybill_transform Boost::json GTest::gtest rapidcheck)
add_test(NAME unit COMMAND unit)
