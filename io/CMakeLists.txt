add_library(granary_io STATIC)
add_library(granary::io ALIAS granary_io)
foreach(folder arrays hdf4 hdf5 text npy xdmf results root nbody poisson lu fit musr wilson amplitude)
  add_subdirectory(${folder})
endforeach()
target_sources(granary_io PUBLIC FILE_SET HEADERS BASE_DIRS include FILES include/granary/io.hpp)
target_compile_features(granary_io PUBLIC cxx_std_20)
# Only linked to the core, so that none of this goes through a GPU compiler.
target_link_libraries(
  granary_io
  PRIVATE $<BUILD_INTERFACE:HDF5::HDF5> $<INSTALL_INTERFACE:granary::hdf5> fmt::fmt pugixml::pugixml ZLIB::ZLIB
          ${granary_format_libraries} $<BUILD_INTERFACE:granary_formats> $<BUILD_INTERFACE:granary_headers>
          $<BUILD_INTERFACE:granary_host_options>
  INTERFACE $<BUILD_INTERFACE:$<LINK_ONLY:granary::core>> $<INSTALL_INTERFACE:granary::core>)
set_target_properties(granary_io PROPERTIES EXPORT_NAME io)
