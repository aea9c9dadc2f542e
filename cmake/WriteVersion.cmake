# A script: writes the version and commit of SOURCE_DIR to the header OUTPUT. An archive has no .git, but cmake/commit
# holds its commit.
cmake_minimum_required(VERSION 3.25)
set(commit unknown)
if(EXISTS ${SOURCE_DIR}/.git)
  execute_process(COMMAND git -C ${SOURCE_DIR} describe --always --dirty --abbrev=12 --exclude=*
                  OUTPUT_VARIABLE described OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
else()
  file(STRINGS ${SOURCE_DIR}/cmake/commit described)
endif()
if(described MATCHES "^[0-9a-f]+")
  set(commit ${described})
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY
     CONTENT "#pragma once\n\n#define GRANARY_VERSION \"@VERSION@\"\n#define GRANARY_COMMIT \"@commit@\"\n")
