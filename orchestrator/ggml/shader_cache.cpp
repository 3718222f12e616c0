#include "ggml/shader_cache.hpp"

namespace ablab::ggml {
namespace {

/// A caching wrapper for glslc. The cache key is the arguments plus the contents of the files that
/// the same call read last time. This avoids preprocessing, which is as slow as compiling.
constexpr const char* k_caching_glslc = R"sh(
case " $* " in *" -o - "* | *" -I"*) exec "$glslc" "$@" ;; *.spv\ *) ;; *) exec "$glslc" "$@" ;; esac
next=
for word; do
  shift
  case $next:$word in
    -o:*) output=$word next= ;;
    -MF:*) depfile=$word next= ;;
    :-o | :-MF) next=$word ;;
    :-MD) ;;
    :*.comp) folder=$(dirname "$word") && set -- "$@" "${word##*/}" ;;
    *) set -- "$@" "$word" ;;
  esac
done
case $output in /*) ;; *) output=$PWD/$output ;; esac
cache=$CCACHE_DIR/shaders
in_folder() { (cd "$folder" && "$@"); }
digest() { sha256sum | cut -c 1-64; }
result() { { echo "$call"; in_folder sha256sum $inputs 2>&1; } | digest; }
keep() { cp "$1" "$cache/$2.$$" && mv "$cache/$2.$$" "$cache/$2"; }
call=$(printf '%s\0' "$version" "$@" | digest)
if inputs=$(cat "$cache/$call" 2>/dev/null) && cp "$cache/$(result)" "$output" 2>/dev/null; then
  outcome=direct_cache_hit
else
  in_folder "$glslc" "$@" -o "$output" -MD -MF "$output.d" || exit
  inputs=$(sed 's/^.*\.spv: //' "$output.d")
  echo "$inputs" > "$output.d"
  [ -n "$CCACHE_READONLY" ] ||
    { mkdir -p "$cache" && keep "$output" "$(result)" && keep "$output.d" "$call"; } 2>/dev/null
  rm "$output.d"
  outcome=cache_miss
fi
echo $outcome >> "$CCACHE_STATSLOG"
[ -z "$depfile" ] || {
  printf %s: "$output"
  for input in $inputs; do printf ' %s' "$folder/${input#"$folder"/}"; done
  echo
} > "$depfile"
)sh";

}  // namespace

std::string shader_cache_prelude() {
  return std::string(R"(
find_program(ablab_glslc glslc HINTS "$ENV{VULKAN_SDK}/bin")
if(ablab_glslc AND NOT Vulkan_GLSLC_EXECUTABLE)
  execute_process(COMMAND "${ablab_glslc}" --version OUTPUT_VARIABLE ablab_version)
  file(SHA256 "${ablab_glslc}" ablab_digest)
  string(SHA256 ablab_version "${ablab_version}${ablab_digest}")
  string(REPLACE "'" "'\\''" ablab_word "${ablab_glslc}")
  set(Vulkan_GLSLC_EXECUTABLE "${CMAKE_BINARY_DIR}/caching-glslc" CACHE FILEPATH "")
  file(WRITE "${Vulkan_GLSLC_EXECUTABLE}"
       "#!/bin/sh\nglslc='${ablab_word}' version=${ablab_version}\n" [====[)") +
         k_caching_glslc + R"(]====])
  file(CHMOD "${Vulkan_GLSLC_EXECUTABLE}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()
)";
}

}  // namespace ablab::ggml
