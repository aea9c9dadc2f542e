granary_sources(
  granary_app commands
  batch_script.cpp call.cpp checkpoint.cpp computation.cpp host_list.cpp info_command.cpp jobscript_command.cpp
  kernel.cpp long_run.cpp outcome.cpp original_input.cpp profile.cpp provenance.cpp remark_log.cpp same_input.cpp
  signals.cpp stepping.cpp telemetry_record.cpp xdmf_output.cpp)
