// Wasm checks the signature of every call, and gfortran's declarations are loose. So a function is declared from the
// best evidence in the unit: its definition, or else a call, or else its declared type.
#include "plugin.h"

namespace coarray {

struct Prototype {
  Evidence evidence = Evidence::none;
  Signature signature;
  string link_name;
  bool is_static = false;
};

static std::map<string, Prototype> prototypes;

string Signature::declare(const string &name) const { return declare(name, Strings(parameters.size())); }

string Signature::declare(const string &name, const Strings &names) const {
  Strings list;
  for (size_t k = 0; k < parameters.size(); k++) list.push_back(parameters[k] + " " + names[k]);
  if (variadic) list.push_back("...");
  return result + " " + name + "(" + (list.empty() ? "void" : join(list)) + ")";
}

Signature signature_of_type(tree function_type) {
  Signature signature{c_type(TREE_TYPE(function_type))};
  for (tree list = TYPE_ARG_TYPES(function_type); list && !VOID_TYPE_P(TREE_VALUE(list)); list = TREE_CHAIN(list)) {
    signature.parameters.push_back(c_type(TREE_VALUE(list)));
  }
  return signature;
}

/** Many functions have a variadic type only because their interface is implicit. These are variadic in libgfortran. */
static bool is_variadic(tree function) {
  static const std::set<string> names = {
      "_gfortran_runtime_error", "_gfortran_runtime_error_at", "_gfortran_runtime_warning_at",
      "_gfortran_os_error_at",   "_gfortran_string_minmax",    "_gfortran_string_minmax_char4",
  };
  return names.count(link_name(function));
}

/** The helpers in a type's dispatch table each get one signature. mend.cc gives the same to calls through the table. */
static void conform_helper(tree function, Signature &signature) {
  string name = name_of(function);
  if (startswith(name.c_str(), "__final_")) signature.result = "void";
  if (startswith(name.c_str(), "__copy_")) signature.parameters.resize(MAX(signature.parameters.size(), 4), "i32");
}

Signature declare_function(tree function, Signature signature, Evidence evidence) {
  if (is_variadic(function)) {
    signature = signature_of_type(TREE_TYPE(function));
    signature.variadic = true;
  }
  conform_helper(function, signature);
  Prototype &known = prototypes[c_name(function)];
  // Of calls that differ, as those with and without strings do, the longest loses no argument to the prototype.
  bool is_longer = evidence == known.evidence && signature.parameters.size() > known.signature.parameters.size();
  if (evidence > known.evidence || (is_longer && evidence == Evidence::call)) {
    known = {evidence, signature, link_name(function), evidence == Evidence::definition && !TREE_PUBLIC(function)};
  }
  return signature;
}

const Signature &known_signature(const string &name) { return prototypes.at(name).signature; }

string print_prototypes() {
  string text;
  for (auto &entry : prototypes) {
    const Prototype &prototype = entry.second;
    text += (prototype.is_static ? "static " : "") + prototype.signature.declare(entry.first);
    text += " __asm__(" + string_literal(prototype.link_name) + ");\n";
  }
  return text;
}

}  // namespace coarray
