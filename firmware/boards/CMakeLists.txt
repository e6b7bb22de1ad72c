# The cross build, a project of its own, for all boards at once:
#   cmake -S firmware/boards -B build/firmware -G Ninja && ninja -C build/firmware
cmake_minimum_required(VERSION 3.20)
set(CMAKE_TOOLCHAIN_FILE ${CMAKE_CURRENT_LIST_DIR}/toolchain.cmake)
project(qed_firmware C)

option(QED_WERROR "Treat compiler warnings as errors" OFF)
option(QED_TESTS "Build the test programs" ON)

cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_EXECUTABLE_SUFFIX_C .elf)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(
  -O2 -g -ffunction-sections -fdata-sections -ffp-contract=off
  -Wall -Wextra -Wpedantic -Wshadow -Wundef -Wvla -Wstrict-prototypes -Wmissing-prototypes
  $<$<BOOL:${QED_WERROR}>:-Werror>)
include_directories(${root})

file(GLOB_RECURSE model_sources CONFIGURE_DEPENDS ${root}/firmware/model/*.c)

# Makes the library BOARD, which gives a program its flags, start-up code and memory map.
function(add_board board megahertz)
  set(flags -mthumb -mfloat-abi=hard ${ARGN})
  set(here ${CMAKE_CURRENT_SOURCE_DIR})
  set(scripts ${here}/${board}/memory.ld ${here}/cortex-m/sections.ld)
  add_library(${board} STATIC cortex-m/startup.c ${model_sources})
  target_compile_options(${board} PUBLIC ${flags})
  target_compile_definitions(${board} PUBLIC QED_BOARD="${board}" QED_MEGAHERTZ=${megahertz})
  set_target_properties(${board} PROPERTIES INTERFACE_LINK_DEPENDS "${scripts}")
  list(TRANSFORM scripts PREPEND -T)
  target_link_options(${board} PUBLIC
    ${flags} ${scripts} -nostartfiles --specs=nano.specs -Wl,--gc-sections,--undefined=qed_reset)
  set(boards ${boards} ${board} PARENT_SCOPE)
endfunction()

add_board(stm32f405 168 -mcpu=cortex-m4 -mfpu=fpv4-sp-d16)
add_board(mps2-an386 25 -mcpu=cortex-m4 -mfpu=fpv4-sp-d16)
add_board(mps3-an547 32 -mcpu=cortex-m55)

if(QED_TESTS)
  add_subdirectory(${root}/tests/firmware/bare tests)
endif()
