// Mends calls that gfortran lowers wrongly, or with too little for the coarray library to go on. This runs before any
// optimisation, while the statements still come in the order and the shape in which the front end made them.
#include "plugin.h"

namespace coarray {

using Position = gimple_stmt_iterator;

static tree field_named(tree record, const string &name) {
  if (TREE_CODE(record) != RECORD_TYPE) return NULL_TREE;
  tree field = TYPE_FIELDS(record);
  while (field && name_of(field) != name) field = DECL_CHAIN(field);
  return field;
}

static tree component(tree object, tree field) {
  return build3(COMPONENT_REF, TREE_TYPE(field), unshare_expr(object), field, NULL_TREE);
}

static string component_name(tree reference) {
  return TREE_CODE(reference) == COMPONENT_REF ? name_of(TREE_OPERAND(reference, 1)) : "";
}

/** The expression that a temporary was given. */
static tree origin(tree operand) {
  while (TREE_CODE(operand) == SSA_NAME && gimple_assign_single_p(SSA_NAME_DEF_STMT(operand))) {
    operand = gimple_assign_rhs1(SSA_NAME_DEF_STMT(operand));
  }
  return operand;
}

/** The object whose address was taken for this argument, or null. */
static tree pointee(gcall *statement, unsigned index) {
  tree argument = origin(gimple_call_arg(statement, index));
  return TREE_CODE(argument) == ADDR_EXPR ? TREE_OPERAND(argument, 0) : NULL_TREE;
}

static void insert_before(Position at, gimple *statement) {
  gimple_set_location(statement, gimple_location(gsi_stmt(at)));
  gsi_insert_before(&at, statement, GSI_SAME_STMT);
}

/** Leaves `at` on the new statement, if there is one. */
static void append(Position &at, gimple *statement) {
  if (!statement) return;
  gimple_set_location(statement, gimple_location(gsi_stmt(at)));
  gsi_insert_after(&at, statement, GSI_NEW_STMT);
}

static tree take_address(Position at, tree object) {
  mark_addressable(object);
  tree pointer = create_tmp_var(ptr_type_node);
  insert_before(at, gimple_build_assign(pointer, build_fold_addr_expr(unshare_expr(object))));
  return pointer;
}

tree library_function(const string &name, tree result) {
  return build_fn_decl(("_gfortran_caf_" + name).c_str(), build_varargs_function_type_list(result, NULL_TREE));
}

static void replace_call(Position &at, tree function, std::initializer_list<tree> more_arguments) {
  gcall *old = as_a<gcall *>(gsi_stmt(at));
  auto_vec<tree> arguments;
  for (unsigned k = 0; k < gimple_call_num_args(old); k++) arguments.safe_push(gimple_call_arg(old, k));
  for (tree argument : more_arguments) arguments.safe_push(argument);
  gcall *mended = gimple_build_call_vec(function, arguments);
  gimple_call_set_fntype(mended, build_varargs_function_type_list(void_type_node, NULL_TREE));
  gimple_set_location(mended, gimple_location(old));
  gsi_replace(&at, mended, false);
}

/** Finalisers are called with and without a result, and copiers with and without the lengths of strings. */
static void mend_dispatch(Position &at, gcall *statement) {
  tree pointer = gimple_call_fn(statement), zero = integer_zero_node;
  string slot = component_name(origin(pointer));
  if (slot == "_final") replace_call(at, pointer, {});
  if (slot == "_copy" && gimple_call_num_args(statement) == 2) replace_call(at, pointer, {zero, zero});
}

/** A collective gets its ERRMSG= by value. */
static void pass_strings_by_address(Position at, gcall *statement) {
  for (unsigned k = 0; k < gimple_call_num_args(statement); k++) {
    tree argument = gimple_call_arg(statement, k);
    if (TREE_CODE(argument) == WITH_SIZE_EXPR) argument = TREE_OPERAND(argument, 0);
    if (AGGREGATE_TYPE_P(TREE_TYPE(argument))) gimple_call_set_arg(statement, k, take_address(at, argument));
  }
}

/** An operation on a derived type returns it in memory, unless it has just one number in it. */
static void describe_operation(Position &at, gcall *statement) {
  tree procedure = TREE_TYPE(TREE_TYPE(origin(gimple_call_arg(statement, 1))));
  tree scalar = FUNC_OR_METHOD_TYPE_P(procedure) ? scalar_within(TREE_TYPE(procedure)) : NULL_TREE;
  enum { IN_MEMORY = 0, AS_INTEGER = 1, AS_REAL = 3 };  // as `enum type` of the library
  int passing = !scalar ? IN_MEMORY : SCALAR_FLOAT_TYPE_P(scalar) ? AS_REAL : AS_INTEGER;
  replace_call(at, library_function("co_reduce"), {build_int_cst(integer_type_node, passing)});
}

/** gfortran passes the integers of some statements in whatever kind they have. One that is too long stays too long. */
static void convert_integers(Position at, gcall *statement) {
  for (unsigned k = 0; k < gimple_call_num_args(statement); k++) {
    tree value = gimple_call_arg(statement, k), type = TREE_TYPE(value);
    if (TREE_CODE(type) != INTEGER_TYPE || size_of(type) == size_of(integer_type_node)) continue;
    auto compute = [&](tree result, tree_code code, tree other) {
      gassign *assignment = gimple_build_assign(create_tmp_var(result), code, value, other);
      insert_before(at, assignment);
      value = gimple_assign_lhs(assignment);
    };
    if (size_of(type) > size_of(integer_type_node)) {
      compute(type, MIN_EXPR, build_int_cst(type, INT32_MAX));
      compute(type, MAX_EXPR, build_int_cst(type, INT32_MIN));
    }
    compute(integer_type_node, NOP_EXPR, NULL_TREE);
    gimple_call_set_arg(statement, k, value);
  }
}

struct Mender {
  /** Temporary descriptors that have been given data, and those that have been given a span. */
  std::set<tree> with_data, with_span;
  /** For the status variable of each ALLOCATE of a coarray: its last use, which copies it to the STAT= variable. */
  std::vector<std::pair<tree, Position>> statuses;

  void note_assignment(Position &at, gassign *statement) {
    tree target = gimple_assign_lhs(statement);
    if (component_name(target) == "data") with_data.insert(TREE_OPERAND(target, 0));
    if (component_name(target) == "span") with_span.insert(TREE_OPERAND(target, 0));
    if (!gimple_clobber_p(statement)) with_span.insert(target);
    if (!statuses.empty() && gimple_assign_rhs1(statement) == statuses.back().first) statuses.back().second = at;
    // A static coarray's pointer is assigned once, just after its registration.
    append(at, name_static_coarray(target));
  }

  void clear_unset_spans(Position at, gcall *statement) {
    for (unsigned k = 0; k < gimple_call_num_args(statement); k++) {
      tree descriptor = pointee(statement, k);
      if (!descriptor || !VAR_P(descriptor) || !DECL_ARTIFICIAL(descriptor)) continue;
      tree span = field_named(TREE_TYPE(descriptor), "span");
      if (!span || !with_data.count(descriptor) || with_span.count(descriptor)) continue;
      insert_before(at, gimple_build_assign(component(descriptor, span), build_zero_cst(TREE_TYPE(span))));
    }
  }

  void mend_library_call(Position &at, gcall *statement, const string &name) {
    clear_unset_spans(at, statement);
    convert_integers(at, statement);
    if (startswith(name.c_str(), "co_")) pass_strings_by_address(at, statement);
    if (name == "get" || name == "send") {
      static InliningBudget budget(32);
      string step = PLUGIN_PREFIX + step_name(name + "_number", budget.take(current_function_decl));
      replace_call(at, build_fn_decl(step.c_str(), TREE_TYPE(library_function(name))), {});
    }
    if (name == "co_reduce") describe_operation(at, statement);
    if (name == "is_present" || name == "sendget" || name.find("_by_ref") != string::npos) {
      error_at(gimple_location(statement),
               "gfortran cannot compile a coindexed object here: assign it to a variable first");
    }
    if (name == "register") {
      tree status = pointee(statement, 4), token = pointee(statement, 2), pointer = gimple_call_arg(statement, 2);
      replace_call(at, library_function(name), {});
      if (token && component_name(token) == "token")
        append(at, name_allocatable_coarray(pointer, TREE_OPERAND(token, 0)));
      if (status && (statuses.empty() || statuses.back().first != status)) statuses.push_back({status, gsi_none()});
    }
  }

  /** gfortran sets no bounds unless the status is 0, so the library holds back STAT_FAILED_IMAGE until here. */
  void finish_allocations() {
    for (auto &status : statuses) {
      if (gsi_end_p(status.second)) continue;
      tree pointer = take_address(status.second, status.first);
      insert_before(status.second, gimple_build_call(library_function("allocation_status"), 1, pointer));
    }
  }
};

/** gfortran converts such a coarray to its plain type, and so reads, writes and passes a saved copy. */
bool mend_complex_coarray(tree *expression) {
  if (TREE_CODE(*expression) != SAVE_EXPR) return false;
  tree saved = TREE_OPERAND(*expression, 0), type = TREE_TYPE(saved);
  // The flag is gfortran's GFC_ARRAY_TYPE_P, which a scalar has only if it is a coarray.
  if (TREE_CODE(saved) != INDIRECT_REF || TREE_CODE(type) != COMPLEX_TYPE || !TYPE_LANG_FLAG_2(type)) return false;
  *expression = unshare_expr(saved);
  return true;
}

void mend_calls(function *body) {
  const char *prefix = "_gfortran_caf_";
  Mender mender;
  for (Position at = gsi_start(body->gimple_body); !gsi_end_p(at); gsi_next(&at)) {
    gcall *statement = dyn_cast<gcall *>(gsi_stmt(at));
    if (gassign *assignment = dyn_cast<gassign *>(gsi_stmt(at))) mender.note_assignment(at, assignment);
    if (!statement || gimple_call_internal_p(statement)) continue;
    tree function = gimple_call_fndecl(statement);
    if (!function) {
      mend_dispatch(at, statement);
    } else if (startswith(name_of(function).c_str(), prefix)) {
      mender.mend_library_call(at, statement, name_of(function).substr(strlen(prefix)));
    }
  }
  mender.finish_allocations();
}

}  // namespace coarray
