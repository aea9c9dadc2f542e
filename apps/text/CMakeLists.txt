granary_sources(granary_app text answer_text.cpp presenter.cpp results_text.cpp table.cpp terminal.cpp)
