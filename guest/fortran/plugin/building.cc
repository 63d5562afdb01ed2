// Making expressions, statements and variables, with the line of the statement that is being rewritten.
// gfortran frees the tree in the end, so no expression may be put in it twice.
#include "syntax.h"

namespace coarray {

gfc_typespec intrinsic_type(bt type, int kind) {
  gfc_typespec made = {};
  made.type = type;
  made.kind = kind;
  return made;
}

gfc_expr *integer(long value, int kind) { return gfc_get_int_expr(kind, &gfc_current_locus, value); }

gfc_expr *text_constant(const string &text) {
  return gfc_get_character_expr(gfc_default_character_kind, &gfc_current_locus, text.c_str(), text.size());
}

gfc_expr *converted(gfc_expr *expression, gfc_typespec type) {
  if (expression->ts.type != type.type || expression->ts.kind != type.kind) {
    gfc_convert_type_warn(expression, &type, 2, 0);
  }
  return expression;
}

gfc_expr *wide(gfc_expr *expression) { return converted(gfc_copy_expr(expression), intrinsic_type(BT_INTEGER, 8)); }

Argument bare_address(gfc_expr *variable) {
  gfc_expr *bare = gfc_copy_expr(variable);
  gfc_ref **end = &bare->ref;
  for (gfc_ref **link = end; *link; link = &(*link)->next) {
    bool is_whole = (*link)->type == REF_ARRAY && ((*link)->u.ar.type == AR_FULL || (*link)->u.ar.dimen == 0);
    if (!is_class_data(*link) && !is_whole) end = &(*link)->next;
  }
  if (gfc_expr_attr(variable).allocatable && (variable->rank > 0 || gfc_is_coarray(variable))) *end = nullptr;
  // As a scalar number, it gets no copy and no class container from gfortran.
  bare->ts = intrinsic_type(BT_INTEGER, 4);
  bare->rank = 0;
  return {bare, Argument::WRITTEN};
}

Argument address_of(gfc_expr *variable) {
  if (!variable) return {integer(0)};
  if (variable->ts.type != BT_CHARACTER) return bare_address(variable);
  return {call_function("without_length", {bare_address(variable)})};
}

Arguments with_object(Arguments arguments, Argument object) {
  arguments.push_back(object);
  if (object.expression->ts.type != BT_CHARACTER) arguments.push_back({integer(0)});
  return arguments;
}

Arguments with_status(Arguments arguments, gfc_expr *stat, gfc_expr *errmsg) {
  arguments.push_back(address_of(stat));
  arguments.push_back({integer(stat ? stat->ts.kind : 0)});
  return with_object(arguments, errmsg ? Argument{gfc_copy_expr(errmsg), Argument::WRITTEN} : Argument{integer(0)});
}

static void give_shape(gfc_symbol *symbol, int rank, array_type form) {
  if (rank == 0) return;
  symbol->attr.dimension = 1;
  symbol->as = gfc_get_array_spec();
  symbol->as->type = form;
  symbol->as->rank = rank;
  for (int k = 0; k < rank && form == AS_ASSUMED_SHAPE; k++) symbol->as->lower[k] = integer(1);
}

/** A string gets a length of its own: `length`, or else one that is assumed or deferred. */
static gfc_symbol *new_symbol(const string &name, sym_flavor flavor, gfc_typespec type, gfc_expr *length = nullptr) {
  gfc_symbol *symbol = gfc_new_symbol(name.c_str(), gfc_current_ns);
  symbol->attr.flavor = flavor;
  symbol->attr.referenced = 1;
  symbol->ts = type;
  if (type.type != BT_CHARACTER) return symbol;
  symbol->ts.u.cl = gfc_new_charlen(gfc_current_ns, nullptr);
  symbol->ts.u.cl->length = gfc_copy_expr(length);
  return symbol;
}

static gfc_expr *constant_length(const gfc_typespec &type) {
  gfc_expr *length = type.type == BT_CHARACTER && type.u.cl && !type.deferred ? type.u.cl->length : nullptr;
  return length && length->expr_type == EXPR_CONSTANT ? length : nullptr;
}

static gfc_symbol *dummy_for(const Argument &argument) {
  gfc_symbol *dummy = new_symbol("dummy", FL_VARIABLE, argument.expression->ts);
  symbol_attribute &attributes = dummy->attr;
  attributes.dummy = 1;
  attributes.value = argument.passing == Argument::BY_VALUE;
  attributes.pointer = argument.passing == Argument::AS_POINTER;
  attributes.allocatable = argument.passing == Argument::AS_ALLOCATABLE;
  // The library keeps addresses from one call to the next.
  attributes.target = !attributes.value && !attributes.pointer;
  attributes.intent = argument.passing == Argument::READ || attributes.pointer ? INTENT_IN : INTENT_UNKNOWN;
  // For a dummy of its declared type, gfortran would pass a copy of a polymorphic array.
  if (attributes.pointer && dummy->ts.type == BT_DERIVED) dummy->ts = intrinsic_type(BT_INTEGER, 4);
  dummy->ts.deferred &= attributes.allocatable;
  bool is_deferred = attributes.pointer || attributes.allocatable;
  give_shape(dummy, argument.expression->rank, is_deferred ? AS_DEFERRED : AS_ASSUMED_SHAPE);
  return dummy;
}

/** Gives the procedure an interface that fits the arguments. Each call has a symbol of its own. */
static gfc_symtree *declare_procedure(gfc_symbol *procedure, const Arguments &arguments, gfc_actual_arglist **actual) {
  procedure->attr.proc = PROC_INTRINSIC;
  procedure->attr.if_source = IFSRC_IFBODY;
  procedure->attr.external = procedure->attr.always_explicit = 1;
  gfc_formal_arglist **formal = &procedure->formal;
  for (const Argument &argument : arguments) {
    *formal = gfc_get_formal_arglist();
    *actual = gfc_get_actual_arglist();
    (*formal)->sym = dummy_for(argument);
    (*actual)->expr = argument.expression;
    formal = &(*formal)->next;
    actual = &(*actual)->next;
  }
  gfc_symtree *entry = XCNEW(gfc_symtree);
  entry->name = procedure->name;
  entry->n.sym = procedure;
  return entry;
}

gfc_expr *call_function(const string &name, const Arguments &arguments, Result result) {
  gfc_expr *length = constant_length(result.type), *call = gfc_get_expr();
  gfc_symbol *function = new_symbol(PLUGIN_PREFIX + name, FL_PROCEDURE, result.type, length);
  function->result = function;
  function->ts.deferred = result.type.type == BT_CHARACTER && !length;
  function->attr.function = 1;
  function->attr.allocatable = result.form == Result::ALLOCATABLE;
  function->attr.pointer = result.form == Result::POINTER;
  give_shape(function, result.rank, AS_DEFERRED);
  call->expr_type = EXPR_FUNCTION;
  call->where = gfc_current_locus;
  call->ts = function->ts;
  call->rank = result.rank;
  call->symtree = declare_procedure(function, arguments, &call->value.function.actual);
  call->value.function.name = function->name;
  call->value.function.esym = function;
  return call;
}

gfc_code *call_subroutine(const string &name, const Arguments &arguments) {
  gfc_code *call = new_statement(EXEC_CALL);
  call->resolved_sym = new_symbol(PLUGIN_PREFIX + name, FL_PROCEDURE, {});
  call->resolved_sym->attr.subroutine = 1;
  call->symtree = declare_procedure(call->resolved_sym, arguments, &call->ext.actual);
  return call;
}

/** For an enquiry whose result is an integer of kind 4. */
gfc_expr *call_intrinsic(gfc_isym_id id, const char *name, gfc_expr *first, gfc_expr *second, gfc_expr *third) {
  gfc_expr *call = gfc_build_intrinsic_call(gfc_current_ns, id, name, gfc_current_locus, 3, first, second, third);
  call->ts = intrinsic_type(BT_INTEGER, 4);
  return call;
}

gfc_symbol *declare_temporary(gfc_typespec type, int rank) {
  static int count;
  gfc_symbol *symbol = new_symbol("_temporary" + to_string(count++), FL_VARIABLE, type, constant_length(type));
  symbol->ts.deferred = type.type == BT_CHARACTER && !constant_length(type);
  symbol->attr.artificial = 1;
  symbol->refs++;
  gfc_new_symtree(&gfc_current_ns->sym_root, symbol->name)->n.sym = symbol;
  give_shape(symbol, rank, AS_DEFERRED);
  return symbol;
}

gfc_expr *variable_of(gfc_symbol *symbol) {
  gfc_expr *variable = gfc_lval_expr_from_sym(symbol);
  variable->where = gfc_current_locus;
  return variable;
}

gfc_code *new_statement(gfc_exec_op operation, gfc_expr *first, gfc_expr *second) {
  gfc_code *statement = gfc_get_code(operation);
  statement->loc = gfc_current_locus;
  statement->expr1 = first;
  statement->expr2 = second;
  return statement;
}

gfc_code *new_if(gfc_expr *condition, gfc_code *body) {
  gfc_code *statement = new_statement(EXEC_IF);
  statement->block = new_statement(EXEC_IF, condition);
  statement->block->next = body;
  return statement;
}

void insert_before(Place &place, gfc_code *inserted) {
  std::swap(inserted->here, (*place)->here);
  inserted->next = *place;
  *place = inserted;
  place = &inserted->next;
}

void insert_after(gfc_code *statement, gfc_code *inserted) {
  inserted->next = statement->next;
  statement->next = inserted;
}

void replace_statement(gfc_code *statement, gfc_code *replacement) {
  replacement->here = statement->here;
  replacement->next = statement->next;
  *statement = *replacement;
}

gfc_code *detached_copy(gfc_code *statement) {
  gfc_code *copy = new_statement(EXEC_NOP);
  gfc_code original = *statement;
  replace_statement(copy, &original);
  return copy;
}

gfc_code *use_copy(gfc_code *statement, gfc_expr *&expression) {
  if (!flag_realloc_lhs) refuse_at(expression, "this statement with -fno-realloc-lhs", "leave the flag out");
  gfc_namespace *outer = gfc_current_ns, *scope = gfc_current_ns = gfc_build_block_ns(outer);
  gfc_symbol *copy = declare_temporary(expression->ts, expression->rank);
  gfc_current_ns = outer;
  copy->attr.allocatable = 1;
  scope->code = new_statement(EXEC_ASSIGN, variable_of(copy), expression);
  expression = variable_of(copy);
  gfc_code *block = new_statement(EXEC_BLOCK);
  scope->code->next = detached_copy(statement);
  block->ext.block.ns = scope;
  replace_statement(statement, block);
  return scope->code;
}

void fix_subscripts(Place &place, gfc_expr *designator, gfc_ref *end) {
  auto fix = [&](gfc_expr *&subscript) {
    if (!subscript || subscript->rank > 0 || subscript->expr_type == EXPR_CONSTANT) return;
    gfc_symbol *value = declare_temporary(subscript->ts, 0);
    rewrite_expressions(subscript);
    insert_before(place, new_statement(EXEC_ASSIGN, variable_of(value), subscript));
    subscript = variable_of(value);
  };
  for (gfc_ref *reference = designator->ref; reference != end; reference = reference->next) {
    if (reference->type == REF_SUBSTRING) fix(reference->u.ss.start), fix(reference->u.ss.end);
    for (int k = 0; reference->type == REF_ARRAY && k < reference->u.ar.dimen; k++) {
      fix(reference->u.ar.start[k]), fix(reference->u.ar.end[k]), fix(reference->u.ar.stride[k]);
    }
  }
}

void refuse_at(gfc_expr *expression, const char *what, const char *advice) {
  gfc_fatal_error("gfortran cannot compile %s at %L: %s", what, &expression->where, advice);
}

}  // namespace coarray
