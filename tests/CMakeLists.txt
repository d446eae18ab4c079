pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Each test_*.c is a program; the other .c files beside them are helpers that all may use.
file(GLOB tests CONFIGURE_DEPENDS unit/test_*.c sim/test_*.c)
file(GLOB helpers CONFIGURE_DEPENDS unit/*.c sim/*.c)
list(REMOVE_ITEM helpers ${tests})
add_library(test_helpers STATIC ${helpers})
target_link_libraries(test_helpers PUBLIC engine PkgConfig::CMOCKA)
target_compile_definitions(test_helpers INTERFACE TAGMILL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_helpers)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# The tests build plugins as users do. This holds their source to the same warnings and linters.
file(GLOB plugins CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c e2e/plugins/*.c)
add_library(plugin_sources OBJECT ${plugins})
target_include_directories(plugin_sources PRIVATE ${PROJECT_SOURCE_DIR}/include)

# Likewise the fuzz targets, which only clang can link, and the library that the tests preload.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c)
add_library(unlinked_sources OBJECT ${fuzz_sources} e2e/faults.c)
target_link_libraries(unlinked_sources PRIVATE engine)

foreach(function chain_update attempt_drop sched_job_restore runs_lose_all runs_take_blame
                 trackers_lose_silent stage_rows_left)
  target_link_options(test_sabotage PRIVATE -Wl,--wrap=${function})
endforeach()

add_executable(bench_scheduler bench/scheduler.c)
target_link_libraries(bench_scheduler PRIVATE test_helpers)
