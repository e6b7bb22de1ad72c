# Makes the target `libraries`: nanopb, and libsodium's SHA-512 and check of Ed25519 signatures.
set(QED_SOURCES ${PROJECT_BINARY_DIR}/sources CACHE PATH
    "Holds the folders nanopb and libsodium; they are fetched if it is missing")
if(NOT EXISTS ${QED_SOURCES})
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/fetch-sources.sh ${QED_SOURCES}
                  COMMAND_ERROR_IS_FATAL ANY)
endif()

set(nanopb ${QED_SOURCES}/nanopb)
set(sodium ${QED_SOURCES}/libsodium/src/libsodium)
add_library(libraries STATIC
  ${nanopb}/pb_common.c ${nanopb}/pb_decode.c ${nanopb}/pb_encode.c
  ${sodium}/crypto_sign/ed25519/ref10/open.c ${sodium}/crypto_sign/ed25519/ref10/sign.c
  ${sodium}/crypto_core/ed25519/ref10/ed25519_ref10.c
  ${sodium}/crypto_hash/sha512/cp/hash_sha512_cp.c
  ${sodium}/crypto_verify/sodium/verify.c ${sodium}/sodium/utils.c)
target_include_directories(libraries SYSTEM
  PUBLIC ${nanopb} ${sodium}/include PRIVATE ${sodium}/include/sodium)
target_compile_definitions(libraries PRIVATE CONFIGURED=1 NATIVE_LITTLE_ENDIAN)
target_compile_options(libraries PRIVATE -Os -w)
set_target_properties(libraries PROPERTIES C_EXTENSIONS ON)
