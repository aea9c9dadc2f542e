# Has the program RUN write its MANUAL and its COMPLETION. One that was built for newer processors than this machine's
# cannot run here, and is installed without them.
function(write flag path)
  execute_process(COMMAND ${RUN} ${flag} OUTPUT_FILE ${path} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    file(REMOVE ${path})
    message(WARNING "granary does not run on this machine (${status}), so the installation will lack what "
                    "`granary ${flag}` prints.")
  endif()
endfunction()

write(--man-page ${MANUAL})
write(--bash-completion ${COMPLETION})
