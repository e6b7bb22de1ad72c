pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(GIO REQUIRED IMPORTED_TARGET gio-2.0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(qed_test_support STATIC ${support_sources})
target_link_libraries(qed_test_support PUBLIC qed_host PkgConfig::CMOCKA PkgConfig::GIO)
target_compile_definitions(qed_test_support PUBLIC
  QED_PROGRAM="$<TARGET_FILE:qed>" QED_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  QED_BUILD_DIR="${PROJECT_BINARY_DIR}" QED_TEST_CACHES="${CMAKE_CURRENT_BINARY_DIR}/caches"
  CL_TARGET_OPENCL_VERSION=120)

# Each SUITE/test_NAME.c is one program, labelled with its suite.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${test_sources})
  cmake_path(GET source STEM name)
  cmake_path(GET source PARENT_PATH suite)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE qed_test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(${name} qed)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS ${suite} TIMEOUT 280)
endforeach()

# The longest go first, so that all cores finish together.
set_tests_properties(test_kernels test_score test_ceqe test_serve test_train PROPERTIES COST 100)

file(GLOB trial_sources CONFIGURE_DEPENDS kernels/*_trials.c)
target_sources(test_kernels PRIVATE ${trial_sources})

add_library(hanging_device MODULE e2e/preload/hanging_device.c)
target_compile_definitions(hanging_device PRIVATE CL_TARGET_OPENCL_VERSION=120)
add_dependencies(test_serve hanging_device)

# The programs that reference/check_*.py and daemon/benchmark.sh drive, and the suites that need MPI,
# Slurm or QEMU.
file(GLOB driver_sources CONFIGURE_DEPENDS reference/print_*.c daemon/*.c mpi/*.c slurm/*.c
     firmware/emulated_*.c)
foreach(source ${driver_sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE qed_test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

add_library(killing_sync MODULE e2e/preload/killing_sync.c)
add_dependencies(test_shards killing_sync)
add_dependencies(slurm_jobs killing_sync)

include(appliance/bench.cmake)

# The programs of `./run test firmware`.
add_library(qed_test_rig STATIC firmware/rig.c firmware/wire.c appliance/fake_image.c)
target_link_libraries(qed_test_rig PUBLIC qed_test_support)
add_custom_target(emulated)
file(GLOB emulated_sources CONFIGURE_DEPENDS firmware/emulated_*.c)
foreach(source ${emulated_sources})
  cmake_path(GET source STEM name)
  target_link_libraries(${name} PRIVATE qed_test_rig)
  add_dependencies(emulated ${name} qed)
endforeach()
