pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
set(definitions ${CMAKE_CURRENT_SOURCE_DIR}/scoring.proto ${CMAKE_CURRENT_SOURCE_DIR}/workers.proto)
set(sources ${generated}/proto/scoring.pb-c.c ${generated}/proto/workers.pb-c.c)
list(TRANSFORM sources REPLACE "\\.c$" ".h" OUTPUT_VARIABLE headers)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND ${PROTOC_C} --proto_path=${PROJECT_SOURCE_DIR} --c_out=${generated} ${definitions}
  DEPENDS ${definitions}
  COMMENT "Generating the messages")

add_library(qed_proto STATIC ${sources})
target_include_directories(qed_proto SYSTEM PUBLIC ${generated})
target_link_libraries(qed_proto PUBLIC PkgConfig::PROTOBUF_C)
