# Prints how a linked firmware fills its memory. The linker has already refused one that does not fit.
execute_process(COMMAND arm-none-eabi-size -A ${firmware} OUTPUT_VARIABLE table
                COMMAND_ERROR_IS_FATAL ANY)
foreach(section text data bss noinit stack slots)
  string(REGEX MATCH "\n\\.${section} +([0-9]+)" row "${table}")
  set(${section} ${CMAKE_MATCH_1})
endforeach()
math(EXPR code "${text} + ${data}")
math(EXPR static "${data} + ${bss} + ${noinit}")
math(EXPR flash "${code} + ${slots}")
math(EXPR ram "${static} + ${stack}")
cmake_path(GET firmware FILENAME name)
message("${name}: flash ${flash} of 1048576 bytes (code ${code}, slots ${slots}); "
        "RAM ${ram} of 131072 (static ${static}, stack ${stack})")
