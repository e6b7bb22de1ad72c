# The native build, which the host links. firmware/boards has the cross build.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(qed_chip_model STATIC ${sources})
target_compile_options(qed_chip_model PRIVATE -ffp-contract=off)
