# A script: writes OUTPUT, the source of function::built_in_files(), with the text files under DIRECTORY.

file(GLOB_RECURSE names RELATIVE ${DIRECTORY} ${DIRECTORY}/*)
set(entries "")
foreach(name IN LISTS names)
  file(READ ${DIRECTORY}/${name} content)
  string(APPEND entries "{\"${name}\", R\"embedded(${content})embedded\"},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"slipway/function/built_in_files.hpp\"

const std::map<std::string_view, std::string_view>& slipway::function::built_in_files() {
  static const std::map<std::string_view, std::string_view> files{\n${entries}};
  return files;
}
")
