add_library(
  granary_io STATIC
  detail/columns.cpp
  detail/field_file.cpp
  detail/fit_file.cpp
  detail/fit_output.cpp
  detail/hdf5.cpp
  detail/hdf5_attributes.cpp
  detail/hdf5_datasets.cpp
  detail/isolated.cpp
  detail/matrix_file.cpp
  detail/matrix_market.cpp
  detail/musr/data_formats.cpp
  detail/musr/msr_commands.cpp
  detail/musr/msr_file.cpp
  detail/musr/msr_lines.cpp
  detail/musr/msr_runs.cpp
  detail/musr/msr_writer.cpp
  detail/musr/mud.cpp
  detail/musr/musr_root.cpp
  detail/musr/nexus.cpp
  detail/musr/psi.cpp
  detail/musr/spectra.cpp
  detail/musr/text_data.cpp
  detail/output_file.cpp
  detail/results.cpp
  detail/text.cpp
  detail/tuning_cache.cpp)
add_subdirectory(detail/amplitude)
add_library(granary::io ALIAS granary_io)
target_sources(granary_io PUBLIC FILE_SET HEADERS BASE_DIRS include FILES include/granary/io.hpp)
add_subdirectory(detail/wilson)
target_compile_features(granary_io PUBLIC cxx_std_20)
# Only linked to the core, so that none of this goes through a GPU compiler.
target_link_libraries(
  granary_io
  PRIVATE $<BUILD_INTERFACE:HDF5::HDF5> $<INSTALL_INTERFACE:granary::hdf5> fmt::fmt pugixml::pugixml ZLIB::ZLIB
          $<BUILD_INTERFACE:granary_headers> $<BUILD_INTERFACE:granary_host_options>
  INTERFACE $<BUILD_INTERFACE:$<LINK_ONLY:granary::core>> $<INSTALL_INTERFACE:granary::core>)
set_target_properties(granary_io PROPERTIES EXPORT_NAME io)
