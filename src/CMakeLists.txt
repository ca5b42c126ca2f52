# One library for each folder. scripts/check_layers.py says which may include which.
function(corq_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(corq_${name} STATIC ${sources})
  target_include_directories(corq_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(corq_${name} PUBLIC corq_fmt ${ARGN})
endfunction()

corq_layer(model)
corq_layer(sched corq_model Boost::headers)
corq_layer(os Threads::Threads ${CMAKE_DL_LIBS})
corq_layer(spec corq_model ${YAML_ARCHIVE} ${CSV_ARCHIVE} ${TIME_ZONE_ARCHIVES})
corq_layer(net corq_os Boost::headers)
target_include_directories(corq_net SYSTEM PRIVATE ${CURL_INCLUDE})
if(CORQ_SANITIZE_THREADS)
  # GCC warns that the sanitizer cannot see Asio's fences.
  target_compile_options(corq_net PRIVATE -Wno-tsan)
endif()
corq_layer(store corq_spec corq_os ${SQLITE_ARCHIVE})
target_include_directories(corq_store SYSTEM PRIVATE ${LIBPQ_INCLUDE})
corq_layer(exec corq_spec corq_net)

foreach(script routine/corq.sh routine/runner.sh batch/batch.sh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS exec/${script})
  file(READ exec/${script} text)
  cmake_path(GET script FILENAME name)
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "R\"script(@text@)script\"" @ONLY)
endforeach()
set_property(SOURCE exec/routine/scripts.cpp exec/batch/launch.cpp PROPERTY INCLUDE_DIRECTORIES
             ${CMAKE_CURRENT_BINARY_DIR}/generated)

corq_layer(monitor corq_store corq_exec)
corq_layer(control corq_sched corq_store corq_exec)
corq_layer(api corq_control corq_monitor corq_net)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS api/openapi.json)
file(READ api/openapi.json openapi)
file(CONFIGURE OUTPUT generated/openapi.json.inc CONTENT "R\"json(@openapi@)json\"" @ONLY)
target_include_directories(corq_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

include(${PROJECT_SOURCE_DIR}/cmake/dashboard.cmake)
add_dependencies(corq_api dashboard)
set_property(SOURCE api/web_assets.cpp PROPERTY INCLUDE_DIRECTORIES ${web_build})

corq_layer(sim corq_sched corq_spec)
corq_layer(client corq_spec corq_net)
corq_layer(cli corq_client corq_sim)
corq_layer(compat corq_cli)

file(GLOB_RECURSE app_sources CONFIGURE_DEPENDS app/*.cpp)
add_executable(corq ${app_sources})
target_link_libraries(corq PRIVATE corq_api corq_compat)
target_compile_definitions(corq PRIVATE CORQ_VERSION="${PROJECT_VERSION}")

# The functions that most runs need lie together, which spares page faults and memory.
if(LLD AND CMAKE_BUILD_TYPE STREQUAL Release)
  set(order ${PROJECT_SOURCE_DIR}/cmake/function_order.txt)
  target_link_options(corq PRIVATE LINKER:--symbol-ordering-file=${order},--no-warn-symbol-ordering)
  set_property(TARGET corq PROPERTY LINK_DEPENDS ${order})
endif()

get_directory_property(targets BUILDSYSTEM_TARGETS)
list(FILTER targets INCLUDE REGEX "^corq")
foreach(target IN LISTS targets)
  compile_in_batches(${target})
endforeach()
