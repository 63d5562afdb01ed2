// A plugin for gfortran that prints the optimised program as C, for clang to compile to Wasm. gfortran runs for x32,
// whose data layout is wasm32's. The C is flat: it has no fields and no arrays, only bytes at offsets.
#pragma once

#define INCLUDE_ALGORITHM
#define INCLUDE_MAP
#define INCLUDE_SET
#define INCLUDE_STRING
#define INCLUDE_VECTOR
// GCC's headers need this order.
#include "gcc-plugin.h"
#include "plugin-version.h"
#include "tree.h"
#include "stringpool.h"
// These come from GCC's source, not with the headers for plugins.
#include "fortran/gfortran.h"
#include "fortran/constructor.h"
#include "fortran/parse.h"
#include "fortran/trans.h"
#include "fortran/trans-types.h"
#include "tree-pass.h"
#include "context.h"
#include "function.h"
#include "basic-block.h"
#include "gimple.h"
#include "gimple-iterator.h"
#include "gimplify.h"
#include "cgraph.h"
#include "ssa.h"
#include "tree-cfg.h"
#include "fold-const.h"
#include "diagnostic-core.h"
#include "internal-fn.h"
#include "langhooks.h"
#include "target.h"
#include "cfgloop.h"
#include "tree-data-ref.h"
#include "tree-scalar-evolution.h"
#include "tree-iterator.h"

namespace coarray {

using std::string;
using std::to_string;
using Strings = std::vector<string>;

// text.cc
/** What wasi-libc calls in the place of `main`. */
const string C_MAIN = "__main_argc_argv";
string join(const Strings &parts, const string &separator = ", ");
string string_literal(const string &bytes);
string name_of(tree declaration);
string link_name(tree declaration);
string c_name(tree declaration);
/** Reports a compile error at the current statement. The result stands in for the C that could not be made. */
string refuse(const string &what);

// types.cc
long size_of(tree type);
tree scalar_within(tree type);
string c_type(tree type);
string print_types();

// signatures.cc
struct Signature {
  string result;
  Strings parameters;
  bool variadic = false;

  string declare(const string &name) const;
  /** As `declare`, with the parameters named. */
  string declare(const string &name, const Strings &names) const;
};
/** As in ",mpi_isend:1": the procedures that keep buffers, each with a bit for every argument that is one. */
extern string mpi_buffers;
/** Where a signature was learnt. The later ones are the more reliable. */
enum class Evidence { none, declaration, call, definition };
Signature signature_of_type(tree function_type);
/** Notes a use of a function, and returns the signature that this use must have. */
Signature declare_function(tree function, Signature signature, Evidence evidence);
const Signature &known_signature(const string &name);
string print_prototypes();

// data.cc
string global_variable(tree variable);
string constant_object(tree constant);
string print_data();

// expressions.cc
string value(tree expression);
string address(tree reference);

// operators.cc
string operation(tree_code code, tree type, tree first, tree second = NULL_TREE, tree third = NULL_TREE);

// calls.cc
string call(gcall *statement);
string print_builtins();
string print_includes();

// trampolines.cc
string make_trampoline(gcall *statement);
string print_thunks();

// places.cc
string line_directive(location_t location);

// strides.cc
/** Returns their headers. It may add blocks to the function. */
std::set<basic_block> find_strided_loops(function *body);

// functions.cc
string local_variable(tree declaration);
void declare_local(const string &name, const string &declaration);
/** Runs the C statement at every return of the current function. */
void on_return(const string &statement);
string print_function(function *body);

// rewrites.cc
void rewrite_program();
/** The names of the library's functions that only the plugin's rewrites call begin with this. */
const string PLUGIN_PREFIX = "_coarray_";
/** It follows that prefix in the name of a step that include/access.h defines in the unit itself. */
const string INLINE_PREFIX = "inline_";
/** It follows that prefix in the name of a function that names a buffer of MPI. */
const string NAMING_PREFIX = "name_";
inline string step_name(const string &name, bool is_inlined) { return is_inlined ? INLINE_PREFIX + name : name; }

/** Clang's time grows with the square of what one function inlines, and GCC may make one function of a whole file. */
class InliningBudget {
  std::map<const void *, int> by_procedure;
  int each, left;

 public:
  /** For so many statements in each procedure, and three times as many in the file. */
  explicit InliningBudget(int statements) : each(statements), left(3 * statements) {}

  /** Whether one more statement of the procedure is to be inlined. */
  bool take(const void *procedure) {
    return optimize && !optimize_size && by_procedure[procedure]++ < each && left-- > 0;
  }
};

// layouts.cc
string print_layouts();

// lifetimes.cc
void mend_scope(tree statements);

// detours.cc
void install_detours();

// enquiries.cc
void hook_bounds_enquiries();

// names.cc
/** Each gives a call to follow the registration, or null if this is no coarray that has a name. */
gcall *name_static_coarray(tree variable);
gcall *name_allocatable_coarray(tree token, tree descriptor);

// mend.cc
/** It has none of the promises that gfortran makes for the library, such as that no argument is kept. */
tree library_function(const string &name, tree result = void_type_node);
/** Replaces a copy of a complex scalar coarray by the coarray. */
bool mend_complex_coarray(tree *expression);
void mend_calls(function *body);

}  // namespace coarray
