# Writes build_id.cpp, which stands for VERSION and the contents of SOURCES.
set(digests "")
foreach(source IN LISTS SOURCES)
  file(SHA256 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
file(WRITE build_id.cpp "namespace kiln::runtime {\nextern const char* const kBuildId = \"${VERSION} ${digest}\";\n}\n")
