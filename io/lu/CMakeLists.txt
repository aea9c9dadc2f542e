granary_sources(granary_io common matrix_file.cpp matrix_market.cpp right_hand_sides.cpp)
