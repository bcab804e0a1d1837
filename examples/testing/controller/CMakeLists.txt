# A project that has Slipway's targets, as after add_subdirectory(slipway), builds this as it is.
find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(billing_test billing.cpp billing_test.cpp)
target_link_libraries(billing_test PRIVATE Slipway::controller Slipway::testkit GTest::gmock GTest::gtest_main)
add_dependencies(billing_test slipway)
add_test(NAME Examples.controller COMMAND billing_test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Examples.controller PROPERTIES ENVIRONMENT SLIPWAY_PROGRAM=$<TARGET_FILE:slipway>)
