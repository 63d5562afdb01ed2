// Calls: to GCC's internal and built-in functions, to named procedures, and through pointers.
#include "plugin.h"

namespace coarray {

/** By name: the function of the C library that stands in, should neither clang nor the prelude have the built-in. */
static std::map<string, string> builtins;

static bool has_inlined_steps;

/** Each has a macro in prelude.h. */
static string internal_call(gcall *statement, const Strings &arguments) {
  static const std::set<string> known = {
      "ADD_OVERFLOW", "SUB_OVERFLOW", "MUL_OVERFLOW", "BUILTIN_EXPECT", "COPYSIGN", "SQRT",  "FMIN",
      "FMAX",         "POPCOUNT",     "PARITY",       "CLZ",            "CTZ",      "RSQRT", "LOOP_DIST_ALIAS",
      "ATOMIC_COMPARE_EXCHANGE",
  };
  string name = internal_fn_name(gimple_call_internal_fn(statement));
  if (!known.count(name)) return refuse("the operation " + name);
  tree result = gimple_call_lhs(statement);
  return result ? "IFN_" + name + "(" + c_type(TREE_TYPE(result)) + ", " + join(arguments) + ")" : "";
}

static Signature signature_of_call(gcall *statement) {
  tree result = gimple_call_lhs(statement);
  Signature signature{c_type(result ? TREE_TYPE(result) : TREE_TYPE(gimple_call_fntype(statement)))};
  for (unsigned k = 0; k < gimple_call_num_args(statement); k++) {
    signature.parameters.push_back(c_type(TREE_TYPE(gimple_call_arg(statement, k))));
  }
  return signature;
}

static string callee(gcall *statement, Strings &arguments) {
  tree function = gimple_call_fndecl(statement);
  Signature signature = signature_of_call(statement);
  if (!function) return "((" + signature.declare("(*)") + ")procedure_at(" + value(gimple_call_fn(statement)) + "))";
  string name = name_of(function);
  if (fndecl_built_in_p(function, BUILT_IN_NORMAL) && startswith(name.c_str(), "__builtin_")) {
    builtins[name] = signature.declare(name) + " __asm__(" + string_literal(link_name(function)) + ");";
    return name;
  }
  for (string intrinsic : {"chmod", "umask"}) {
    if (link_name(function).rfind("_gfortran_" + intrinsic, 0) == 0) refuse("the intrinsic " + intrinsic);
  }
  signature = declare_function(function, signature, Evidence::call);
  arguments.resize(MAX(arguments.size(), signature.parameters.size()), "0");
  // The prototype may yet come out differently. Clang then adds or drops arguments, as a native call does in effect.
  return "((" + signature.declare("(*)") + ")" + c_name(function) + ")";
}

string call(gcall *statement) {
  tree function = gimple_call_fndecl(statement), result = gimple_call_lhs(statement);
  if (function && fndecl_built_in_p(function, BUILT_IN_INIT_TRAMPOLINE)) return make_trampoline(statement);
  Strings arguments;
  for (unsigned k = 0; k < gimple_call_num_args(statement); k++) {
    arguments.push_back(value(gimple_call_arg(statement, k)));
  }
  string text;
  if (gimple_call_chain(statement)) text += "static_chain = " + value(gimple_call_chain(statement)) + "; ";
  if (result) text += value(result) + " = ";
  if (gimple_call_internal_p(statement)) return text + internal_call(statement, arguments) + ";";
  if (function && name_of(function) == PLUGIN_PREFIX + "layout") return text + "(i32)&layouts[" + arguments[0] + "];";
  if (function && startswith(name_of(function).c_str(), (PLUGIN_PREFIX + INLINE_PREFIX).c_str())) {
    has_inlined_steps = true;
    return text + name_of(function) + "(" + join(arguments) + ");";
  }
  text += callee(statement, arguments);
  text += "(" + join(arguments) + ");";
  // Two calls that clang merged into one would have no line to report.
  return function && fndecl_built_in_p(function) ? text : "[[clang::nomerge]] { " + text + " }";
}

/** To gfortran a walk is an integer, and every address has one type. */
string print_includes() {
  if (!has_inlined_steps) return "";
  return "#include \"access.h\"\n"
         "#pragma clang diagnostic ignored \"-Wint-conversion\"\n"
         "#pragma clang diagnostic ignored \"-Wincompatible-pointer-types\"\n";
}

string print_builtins() {
  string text;
  for (auto &builtin : builtins) {
    const string &name = builtin.first;
    text += "#ifndef " + name + "\n#if !__has_builtin(" + name + ")\n" + builtin.second + "\n#endif\n#endif\n";
  }
  return text;
}

}  // namespace coarray
