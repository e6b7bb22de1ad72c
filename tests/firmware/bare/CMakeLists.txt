# Each bare_NAME.c becomes bare_NAME-BOARD.elf for every board; run.sh runs one.
file(GLOB programs CONFIGURE_DEPENDS bare_*.c)
foreach(board ${boards})
  foreach(source ${programs})
    cmake_path(GET source STEM name)
    add_executable(${name}-${board} ${source} bare.c)
    target_link_libraries(${name}-${board} PRIVATE ${board})
  endforeach()
endforeach()
