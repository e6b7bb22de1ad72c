pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(SENTENCEPIECE REQUIRED IMPORTED_TARGET sentencepiece)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS *.c *.cc)
file(GLOB program_sources CONFIGURE_DEPENDS cli/*.c)
list(REMOVE_ITEM library_sources ${program_sources})

add_library(qed_host STATIC ${library_sources})
target_link_libraries(qed_host
  PUBLIC qed_device PkgConfig::GLIB PkgConfig::JANSSON m
  PRIVATE PkgConfig::CRYPTO PkgConfig::CURL PkgConfig::ICU PkgConfig::SENTENCEPIECE)

target_link_libraries(qed_host PRIVATE csv) # libcsv has no pkg-config file

add_executable(qed ${program_sources})
target_link_libraries(qed PRIVATE qed_host)

# The program finds the shipped models in ../share/qed/models from its own folder.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/qed)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/weights ${PROJECT_BINARY_DIR}/share/qed/models SYMBOLIC)
