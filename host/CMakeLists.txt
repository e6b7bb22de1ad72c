pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(SENTENCEPIECE REQUIRED IMPORTED_TARGET sentencepiece)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq>=4.3)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.74)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS *.c *.cc)
file(GLOB program_sources CONFIGURE_DEPENDS cli/*.c)
list(REMOVE_ITEM library_sources ${program_sources})
list(FILTER library_sources EXCLUDE REGEX "/mpi_module[.]c$")

# Adds a text file to the library, as `const char NAME[]`.
function(embed_text name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  file(CONFIGURE OUTPUT ${name}.c CONTENT "const char ${name}[] = {${bytes}0};\n" @ONLY)
  target_sources(qed_host PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endfunction()

add_library(qed_host STATIC ${library_sources})
target_link_libraries(qed_host
  PUBLIC qed_chip_model qed_device qed_proto PkgConfig::GLIB PkgConfig::JANSSON PkgConfig::ZMQ m
  PRIVATE PkgConfig::CRYPTO PkgConfig::CURL PkgConfig::ICU PkgConfig::MICROHTTPD
          PkgConfig::SENTENCEPIECE ${CMAKE_DL_LIBS})
embed_text(qed_openapi_text http/openapi.json)

target_link_libraries(qed_host PRIVATE csv) # libcsv has no pkg-config file

add_executable(qed ${program_sources})
target_link_libraries(qed PRIVATE qed_host PkgConfig::SYSTEMD)

# Only a launch as several ranks loads this, from ../lib/qed, so the program itself needs no MPI.
pkg_check_modules(OPEN_MPI QUIET IMPORTED_TARGET ompi-c)
if(OPEN_MPI_FOUND)
  add_library(qed_mpi MODULE training/mpi_module.c)
  target_link_libraries(qed_mpi PRIVATE PkgConfig::OPEN_MPI)
  set_target_properties(qed_mpi PROPERTIES PREFIX "" OUTPUT_NAME mpi
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/qed)
  add_dependencies(qed qed_mpi)
endif()

# The program finds the shipped models in ../share/qed/models from its own folder.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/qed)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/weights ${PROJECT_BINARY_DIR}/share/qed/models SYMBOLIC)
