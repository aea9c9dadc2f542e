granary_sources(
  granary_io common
  attributes.cpp contents.cpp datasets.cpp hdf5.cpp isolated.cpp merge.cpp raw.cpp references.cpp survey.cpp)
