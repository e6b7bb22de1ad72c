# For both builds of the core: sets core_sources, and makes the target core_messages, which
# generates those of them that are in core_generated.
find_program(NANOPB_GENERATOR nanopb_generator.py REQUIRED)

cmake_path(SET core_root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
set(core_generated ${CMAKE_CURRENT_BINARY_DIR}/nanopb)
set(core_options ${CMAKE_CURRENT_LIST_DIR}/messages.options)
set(message_sources ${core_generated}/proto/scoring.pb.c ${core_generated}/proto/chip.pb.c)
list(TRANSFORM message_sources REPLACE "\\.c$" ".h" OUTPUT_VARIABLE message_headers)
file(MAKE_DIRECTORY ${core_generated}/proto)
add_custom_command(
  OUTPUT ${message_sources} ${message_headers}
  COMMAND ${NANOPB_GENERATOR} --quiet -I . -f ${core_options} -D ${core_generated}
          proto/scoring.proto proto/chip.proto
  WORKING_DIRECTORY ${core_root}
  DEPENDS ${core_root}/proto/scoring.proto ${core_root}/proto/chip.proto ${core_options}
  COMMENT "Generating the chip's messages")
add_custom_target(core_messages DEPENDS ${message_sources})

file(GLOB core_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
list(APPEND core_sources ${message_sources} ${core_root}/proto/frame.c ${core_root}/proto/link.c)
