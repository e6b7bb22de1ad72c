# The firmware with the fake model, a flash that loses power on cue, and ways to hang and to fault.
foreach(board mps2-an386 mps3-an547)
  add_firmware(rigged ${board} rigging.c
    ${PROJECT_SOURCE_DIR}/${board}/map.c ${PROJECT_SOURCE_DIR}/mps/peripherals.c
    ${root}/tests/appliance/fake_model.c ${root}/tests/appliance/failing_flash.c)
  target_link_options(rigged-${board} PRIVATE -Wl,--wrap=qed_chip_score)
endforeach()
