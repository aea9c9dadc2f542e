# Run by CPack: puts the commit into a source archive, as `git archive` does by itself.
file(GLOB_RECURSE stamp ${CPACK_TEMPORARY_DIRECTORY}/commit)
if(stamp AND EXISTS ${CPACK_GRANARY_SOURCE_DIR}/.git)
  execute_process(COMMAND git -C ${CPACK_GRANARY_SOURCE_DIR} describe --always --dirty --abbrev=12 --exclude=*
                  OUTPUT_FILE ${stamp})
endif()
