# granary_sources(TARGET GROUP FILE...) adds source files, named from the calling folder, to a target.
#
# Most of the time to compile a file goes into the headers of Kokkos, nlohmann-json, fmt and the standard library, and
# into their templates. So the files of one GROUP are compiled as one (a unity build), which pays for that once. Names
# in anonymous namespaces must therefore differ within a group. -DGRANARY_ENABLE_UNITY=OFF compiles each file alone.
function(granary_sources target group)
  target_sources(${target} PRIVATE ${ARGN})
  if(GRANARY_ENABLE_UNITY)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endif()
endfunction()

# The same for files with kernels. A GPU compiler spends its time on the kernels themselves, so there each file stays
# alone, and many cores can share the work.
function(granary_kernel_sources target group)
  if(granary_backend MATCHES "OpenMP|Serial")
    granary_sources(${target} ${group} ${ARGN})
  else()
    target_sources(${target} PRIVATE ${ARGN})
  endif()
endfunction()
