# The firmware's core, built for this machine on a simulated board, and always under the sanitizers.
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET libsodium)
find_library(NANOPB protobuf-nanopb REQUIRED)
include(${PROJECT_SOURCE_DIR}/firmware/core/sources.cmake)

set(here ${CMAKE_CURRENT_LIST_DIR})
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_library(qed_bench OBJECT ${core_sources}
  ${here}/bench.c ${here}/failing_flash.c ${here}/fake_image.c ${here}/fake_model.c)
target_include_directories(qed_bench SYSTEM PUBLIC ${core_generated})
target_link_libraries(qed_bench PUBLIC qed_test_support PkgConfig::SODIUM ${NANOPB})
target_compile_options(qed_bench PRIVATE -O1 ${sanitizers})
# At a random address, GCC 12's AddressSanitizer can collide with the program.
target_link_options(qed_bench PUBLIC ${sanitizers} -no-pie)

file(GLOB bench_tests CONFIGURE_DEPENDS ${here}/test_*.c)
foreach(source ${bench_tests})
  cmake_path(GET source STEM name)
  target_link_libraries(${name} PRIVATE qed_bench)
endforeach()
