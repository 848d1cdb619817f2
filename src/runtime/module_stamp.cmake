# cmake -DRELEASE=... -DHEADERS=... -DOUTPUT=... -P module_stamp.cmake
#
# Writes the header that tells a loadable back end of this build from any other. It has a digest of
# the headers, because members can move or change their meaning while a type keeps its size.
set(digest "")
foreach(header IN LISTS HEADERS)
  file(SHA256 ${header} of_header)
  string(SHA256 digest "${digest}${of_header}")
endforeach()
string(SUBSTRING ${digest} 0 16 digest)

file(WRITE ${OUTPUT} "#pragma once

namespace shardrand::runtime {
constexpr const char* module_stamp = \"shardrand ${RELEASE} with headers ${digest}\";
}
")
