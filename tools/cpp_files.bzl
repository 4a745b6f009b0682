"""The endings of C++ files, as in autograder/model/cpp_files.py."""

SOURCES = [".cc", ".cpp", ".cxx"]
HEADERS = [".h", ".hpp", ".hh", ".hxx", ".inc", ".inl", ".ipp", ".tpp"]
