pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
set(names scoring workers chip)
list(TRANSFORM names REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/\\0.proto" OUTPUT_VARIABLE definitions)
list(TRANSFORM names REPLACE ".+" "${generated}/proto/\\0.pb-c.c" OUTPUT_VARIABLE sources)
list(TRANSFORM sources REPLACE "\\.c$" ".h" OUTPUT_VARIABLE headers)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND ${PROTOC_C} --proto_path=${PROJECT_SOURCE_DIR} --c_out=${generated} ${definitions}
  DEPENDS ${definitions}
  COMMENT "Generating the messages")

add_library(qed_proto STATIC ${sources} frame.c link.c)
target_include_directories(qed_proto SYSTEM PUBLIC ${generated})
target_link_libraries(qed_proto PUBLIC PkgConfig::PROTOBUF_C)
