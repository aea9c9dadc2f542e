granary_sources(granary_app commands answer_text.cpp presenter.cpp remarks.cpp results_text.cpp table.cpp terminal.cpp)
