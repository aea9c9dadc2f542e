granary_sources(granary_io wilson chroma_action.cpp chroma_input.cpp chroma_inverter.cpp chroma_output.cpp
                chroma_quark.cpp chroma_smearing.cpp chroma_steps.cpp field_file.cpp lime.cpp milc.cpp
                named_objects.cpp nersc.cpp propagator_file.cpp site_data.cpp xml.cpp)
