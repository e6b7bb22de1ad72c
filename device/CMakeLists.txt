find_package(OpenCL 1.2 REQUIRED)
pkg_check_modules(CLBLAST REQUIRED IMPORTED_TARGET clblast)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

set(kernel_folder ${PROJECT_SOURCE_DIR}/opencl)
file(GLOB kernel_files CONFIGURE_DEPENDS ${kernel_folder}/*)
add_custom_command(
  OUTPUT sources.c
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${kernel_folder} -DOUTPUT=sources.c
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${kernel_files}
  COMMENT "Embedding the OpenCL kernels")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(qed_device STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/sources.c)
target_compile_definitions(qed_device PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(qed_device
  PUBLIC PkgConfig::GLIB m
  PRIVATE OpenCL::OpenCL PkgConfig::CLBLAST PkgConfig::XXHASH)
