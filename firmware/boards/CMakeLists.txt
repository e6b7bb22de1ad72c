# The cross build of `./run build firmware`, a project of its own, for all boards at once:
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

set(cortex_m4 -mcpu=cortex-m4 -mfpu=fpv4-sp-d16)
add_board(stm32f405 168 ${cortex_m4})
add_board(mps2-an386 25 ${cortex_m4})
add_board(mps3-an547 32 -mcpu=cortex-m55)

# The core gains nothing from Helium, so one build serves all boards.
include(libraries.cmake)
include(${root}/firmware/core/sources.cmake)
add_library(core STATIC ${core_sources})
target_include_directories(core SYSTEM PUBLIC ${core_generated})
target_link_libraries(core PUBLIC libraries)
foreach(target core libraries)
  target_compile_options(${target} PRIVATE -mthumb -mfloat-abi=hard ${cortex_m4} -ffreestanding)
endforeach()

# Makes NAME-BOARD.elf from the core and these drivers.
function(add_firmware name board)
  set(common ${PROJECT_SOURCE_DIR}/cortex-m)
  add_executable(${name}-${board} ${common}/board.c ${common}/serial.c ${ARGN})
  target_link_libraries(${name}-${board} PRIVATE core ${board})
endfunction()

add_firmware(qed stm32f405 stm32f405/peripherals.c stm32f405/flash.c)
add_firmware(qed mps2-an386 mps2-an386/map.c mps/peripherals.c mps/ram_flash.c)
add_firmware(qed mps3-an547 mps3-an547/map.c mps/peripherals.c mps/ram_flash.c)

add_custom_target(sizes ALL)
foreach(board ${boards})
  add_dependencies(sizes qed-${board})
  add_custom_command(TARGET sizes POST_BUILD
    COMMAND ${CMAKE_COMMAND} -Dfirmware=$<TARGET_FILE:qed-${board}> -P ${PROJECT_SOURCE_DIR}/sizes.cmake)
endforeach()

if(QED_TESTS)
  add_subdirectory(${root}/tests/firmware/bare tests)
  add_subdirectory(${root}/tests/firmware/rigged rigged)
endif()
