// Where the plugin hooks into GCC.
#include "plugin.h"

int plugin_is_GPL_compatible;

namespace coarray {

static string output_path;
static string functions;

static pass_data describe_pass(const char *name) { return {GIMPLE_PASS, name, OPTGROUP_NONE, TV_NONE, 0, 0, 0, 0, 0}; }

struct MendPass : gimple_opt_pass {
  MendPass() : gimple_opt_pass(describe_pass("coarray-mend"), g) {}

  unsigned execute(function *body) override {
    mend_calls(body);
    return 0;
  }
};

struct PrintPass : gimple_opt_pass {
  PrintPass() : gimple_opt_pass(describe_pass("coarray-print"), g) {}

  unsigned execute(function *body) override {
    functions += print_function(body);
    // Nobody wants the x86 code.
    TREE_ASM_WRITTEN(body->decl) = 1;
    return TODO_discard_function;
  }
};

/** These passes make vectors and aliases, shape code for x86, or merge statements of different lines. */
static void skip_passes(void *gate, void *) {
  static const std::set<string> skipped = {
      "vect", "slp", "ifcvt", "ivopts", "pcom", "aprefetch", "store-merging", "widening_mul", "tailc", "icf", "cdce",
  };
  if (current_pass->name && skipped.count(current_pass->name)) *static_cast<bool *>(gate) = false;
}

/** A plugin has no event between resolution and lowering. But lowering begins by declaring a procedure. */
static void hook_front_end() {
  static auto insert_attributes = targetm.insert_attributes;
  targetm.insert_attributes = [](tree declaration, tree *attributes) {
    if (TREE_CODE(declaration) == FUNCTION_DECL) rewrite_program();
    insert_attributes(declaration, attributes);
  };
  static auto gimplify = lang_hooks.gimplify_expr;
  lang_hooks.gimplify_expr = [](tree *expression, gimple_seq *before, gimple_seq *after) {
    if (TREE_CODE(*expression) == STATEMENT_LIST) mend_scope(*expression);
    return mend_complex_coarray(expression) ? int(GS_OK) : gimplify(expression, before, after);
  };
}

static void define_public_variables(void *, void *) {
  varpool_node *node;
  FOR_EACH_DEFINED_VARIABLE(node) {
    if (TREE_PUBLIC(node->decl)) global_variable(node->decl);
  }
}

static void write_output(void *, void *) {
  if (seen_error()) return;
  string text = print_includes() + print_types() + print_builtins() + print_prototypes() + print_data() + print_layouts();
  text += print_thunks() + functions;
  FILE *file = fopen(output_path.c_str(), "w");
  if (!file || fputs(text.c_str(), file) < 0 || fclose(file) != 0) error("cannot write %s: %m", output_path.c_str());
}

}  // namespace coarray

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version) {
  using namespace coarray;
  if (strcmp(version->basever, gcc_version.basever) != 0 || plugin->argc != 2) return 1;
  output_path = plugin->argv[0].value;
  mpi_buffers = plugin->argv[1].value;
  hook_front_end();
  install_detours();
  static register_pass_info mend = {new MendPass, "cfg", 1, PASS_POS_INSERT_BEFORE};
  static register_pass_info print = {new PrintPass, "optimized", 1, PASS_POS_INSERT_AFTER};
  register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &mend);
  register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &print);
  register_callback(plugin->base_name, PLUGIN_START_UNIT, [](void *, void *) { hook_bounds_enquiries(); }, nullptr);
  register_callback(plugin->base_name, PLUGIN_OVERRIDE_GATE, skip_passes, nullptr);
  register_callback(plugin->base_name, PLUGIN_ALL_IPA_PASSES_END, define_public_variables, nullptr);
  register_callback(plugin->base_name, PLUGIN_FINISH_UNIT, write_output, nullptr);
  return 0;
}
