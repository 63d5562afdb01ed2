// Source lines. C has no way to say that a statement comes from an inlined procedure, so the file name of each #line
// directive is a stack in JSON: `[[procedure, file], [caller, file, line], ...]`. toolchain/line-map.ts reads it.
#include "plugin.h"

namespace coarray {

/** With no slash in it, since tools tidy what they take for a path. */
static string json_string(const string &bytes) {
  string text = "\"";
  for (unsigned char byte : bytes) {
    char escape[7];
    snprintf(escape, sizeof escape, "\\u%04x", byte);
    text += ISCNTRL(byte) || strchr("\"\\/", byte) ? escape : string(1, byte);
  }
  return text + "\"";
}

static void add_frame(Strings &frames, tree procedure, location_t location) {
  expanded_location place = expand_location(location);
  // The name of a copy that GCC has specialised has a suffix.
  string name = name_of(procedure).substr(0, name_of(procedure).find('.'));
  // gfortran's own `main` only calls the main program.
  if (!place.file || (name == "main" && link_name(procedure) == C_MAIN)) return;
  string line = frames.empty() ? "" : "," + to_string(place.line);
  frames.push_back("[" + json_string(name == "MAIN__" ? "main" : name) + "," + json_string(place.file) + line + "]");
}

string line_directive(location_t location) {
  int line = LOCATION_LINE(location);
  Strings frames;
  for (tree block = LOCATION_BLOCK(location); block && TREE_CODE(block) == BLOCK; block = BLOCK_SUPERCONTEXT(block)) {
    if (!inlined_function_outer_scope_p(block)) continue;
    add_frame(frames, block_ultimate_origin(block), location);
    location = BLOCK_SOURCE_LOCATION(block);
  }
  add_frame(frames, current_function_decl, location);
  return "\n#line " + to_string(line) + " " + string_literal("[" + join(frames, ",") + "]") + "\n";
}

}  // namespace coarray
