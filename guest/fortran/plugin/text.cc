// Names, literals and errors.
#include "plugin.h"

namespace coarray {

string join(const Strings &parts, const string &separator) {
  string text;
  for (size_t k = 0; k < parts.size(); k++) text += (k ? separator : "") + parts[k];
  return text;
}

string string_literal(const string &bytes) {
  string text = "\"";
  for (unsigned char byte : bytes) {
    char escape[5];
    snprintf(escape, sizeof escape, "\\%03o", byte);
    text += ISPRINT(byte) && !strchr("\"\\?", byte) ? string(1, byte) : escape;
  }
  return text + "\"";
}

string name_of(tree declaration) { return DECL_NAME(declaration) ? IDENTIFIER_POINTER(DECL_NAME(declaration)) : ""; }

string link_name(tree declaration) {
  string name = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(declaration));
  if (name[0] == '*') name.erase(0, 1);
  return name == "main" ? C_MAIN : name;
}

/** The prefix keeps a program's names apart from C's keywords and from the prelude. */
string c_name(tree declaration) {
  string name = "g_";
  for (unsigned char c : link_name(declaration)) name += ISIDNUM(c) ? string(1, c) : "$" + to_string(c) + "$";
  return name;
}

string refuse(const string &what) {
  error("%s cannot be translated to WebAssembly", what.c_str());
  return "0";
}

}  // namespace coarray
