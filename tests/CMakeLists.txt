find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

slipway_precompile(test_headers HEADERS <gmock/gmock.h> LIBRARIES GTest::gmock)

# add_test_program(NAME FOLDER): makes NAME_test of the sources under FOLDER, but for those of an earlier program.
function(add_test_program name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(REMOVE_ITEM sources ${taken_sources})
  set(taken_sources ${taken_sources} ${sources} PARENT_SCOPE)
  add_executable(${name}_test)
  slipway_add_sources(${name}_test ${CMAKE_CURRENT_SOURCE_DIR} ${sources})
  target_link_libraries(${name}_test PRIVATE test_support)
  target_precompile_headers(${name}_test REUSE_FROM test_headers)
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
# A program may have a main of its own. And only places.cpp knows the checkout, so other checkouts share the rest in ccache.
list(FILTER support_sources EXCLUDE REGEX "/(main|places)\\.cpp$")
add_library(test_support STATIC support/main.cpp support/places.cpp)
slipway_add_sources(test_support ${CMAKE_CURRENT_SOURCE_DIR} ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC slipway_testkit slipway_function slipway_scorecard fmt::fmt GTest::gmock ${RAPIDCHECK_LIBRARY})
target_precompile_headers(test_support REUSE_FROM test_headers)
add_dependencies(test_support slipway)
set_source_files_properties(support/places.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIRECTORY=\"${PROJECT_SOURCE_DIR}\";PROGRAM=\"${PROJECT_BINARY_DIR}/slipway\"")

# The tests pack these into images.
add_executable(webhook programs/webhook.cpp)
target_link_libraries(webhook PRIVATE test_support)

add_executable(probe programs/probe.cpp)
target_include_directories(probe PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(probe PRIVATE slipway_net)

# tools/check-install builds this as a project of its own. Here it is only for the linters.
add_executable(consumer EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(consumer PRIVATE slipway_apply slipway_cluster)

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/targets/*.cpp)
set(taken_sources ${fuzz_sources})

# These share a node within each process, so ctest runs them in groups. COST makes the long ones start first.
add_test_program(deployers function/deploy)
foreach(group IN ITEMS Loop Knative Keda Raw Recorded RealKnative RealKeda BesideFunc)
  add_test(NAME Deployers.${group} COMMAND deployers_test --gtest_filter=${group}*)
  set_tests_properties(Deployers.${group} PROPERTIES TIMEOUT 1500 COST 200 SKIP_RETURN_CODE 77)
endforeach()

add_test_program(node cluster/node)
add_dependencies(node_test probe webhook sequential_node)  # the last, so that it is known to compile
gtest_discover_tests(node_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600 COST 20)

# The tests of these suites pass a control plane on to each other (support/reusable_cluster.hpp), so each runs as one process.
set(apply_groups Apply Delete Edits Prune Takeover Wait)
set(cli_groups Commands)
set(faults_groups ApiFaults)
set(function_groups FuncRedeploy Both/FuncRedeployBy)
set(kube_groups RealServer)
set(testkit_groups Addons ExistingCluster SharedCluster)
set(agent_groups Namespaces)

# One program for each layer. ctest gives every other test a process of its own.
foreach(layer IN ITEMS base document net archive components gotemplate oci kube controller apply cluster function
                       scorecard cli fuzz faults compatibility testkit agent)
  add_test_program(${layer} ${layer})
  set(grouped Kcp.*:KcpProtocol.*)
  foreach(group IN LISTS ${layer}_groups)
    add_test(NAME ${group} COMMAND ${layer}_test --gtest_filter=${group}.*)
    set_tests_properties(${group} PROPERTIES TIMEOUT 1500 COST 100 SKIP_RETURN_CODE 77)
    string(APPEND grouped :${group}.*)
  endforeach()
  gtest_discover_tests(${layer}_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER -${grouped} PROPERTIES TIMEOUT 600)
endforeach()
target_link_libraries(gotemplate_test PRIVATE slipway_gotemplate)
target_link_libraries(cli_test PRIVATE slipway_cli)

add_library(fuzz_targets STATIC)
slipway_add_sources(fuzz_targets ${CMAKE_CURRENT_SOURCE_DIR} ${fuzz_sources})
target_include_directories(fuzz_targets PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_targets PUBLIC slipway_scorecard PRIVATE slipway_cli slipway_gotemplate fmt::fmt OpenSSL::Crypto)
target_precompile_headers(fuzz_targets REUSE_FROM slipway_common_headers)
target_link_libraries(fuzz_test PRIVATE fuzz_targets)

# Only the fuzz preset can link this. Elsewhere it is for the linters.
add_executable(fuzzer EXCLUDE_FROM_ALL programs/fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

add_dependencies(testkit_test test_namespace)  # so that it is known to compile
foreach(suite IN ITEMS go pytest)
  add_test(NAME Examples.${suite} COMMAND ${PROJECT_SOURCE_DIR}/tools/check-examples ${suite} $<TARGET_FILE:slipway>)
  set_tests_properties(Examples.${suite} PROPERTIES TIMEOUT 1500 SKIP_RETURN_CODE 77)
endforeach()

# The tests named Kcp... share a real kcp if KCP_BINARY is set.
foreach(group IN ITEMS Kcp KcpProtocol)
  add_test(NAME Agent.${group} COMMAND agent_test --gtest_filter=${group}.*)
  set_tests_properties(Agent.${group} PROPERTIES TIMEOUT 1500 COST 50)
endforeach()

foreach(runtime IN ITEMS go python node typescript rust cpp quarkus springboot)
  add_test(NAME Templates.${runtime} COMMAND ${PROJECT_SOURCE_DIR}/tools/check-templates test ${runtime})
  set_tests_properties(Templates.${runtime} PROPERTIES TIMEOUT 1500 SKIP_RETURN_CODE 77)
endforeach()
set_tests_properties(Deployers.Loop Templates.rust PROPERTIES RESOURCE_LOCK cargo)
