// The walk over the program that rewrites it, before it is lowered, into statements that gfortran gets right.
// A statement that a rewrite adds after the current one is visited in its turn.
#include "syntax.h"

namespace coarray {

void visit_expressions(gfc_code *statement, walk_expr_fn_t visit, void *data) {
  // gfortran's walker would go on to the body and to the next statement.
  gfc_code *next = statement->next, *branches = statement->block;
  statement->next = statement->block = nullptr;
  if (statement->op != EXEC_BLOCK) {
    gfc_code_walker(&statement, gfc_dummy_code_callback, visit, data);
  } else {
    for (gfc_association_list *name = statement->ext.block.assoc; name; name = name->next) {
      gfc_expr_walker(&name->target, visit, data);
    }
  }
  statement->next = next;
  statement->block = branches;
  for (gfc_code *branch = branches; branch; branch = branch->block) gfc_expr_walker(&branch->expr1, visit, data);
}

static int rewrite_expression(gfc_expr **at, int *, void *) {
  check_intrinsic_extents(*at);
  check_subscripts(*at);
  refuse_wrong_copies(*at);
  rewrite_sharing(*at);
  rewrite_enquiry(*at);
  rewrite_fetch(*at);
  // gfortran's walker leaves cosubscripts out.
  gfc_ref *reference = coarray_reference(*at);
  for (int k = 0; reference && k < reference->u.ar.codimen; k++) {
    rewrite_expressions(reference->u.ar.start[reference->u.ar.dimen + k]);
  }
  return 0;
}

void rewrite_expressions(gfc_expr *&expression) { gfc_expr_walker(&expression, rewrite_expression, nullptr); }

static void rewrite_intrinsic_call(Place &place, gfc_code *statement) {
  gfc_intrinsic_sym *intrinsic = statement->resolved_isym;
  if (intrinsic->id == GFC_ISYM_CAF_SEND) rewrite_send(statement, statement != *place);
  else if (intrinsic->id == GFC_ISYM_MOVE_ALLOC) rewrite_move_alloc(place);
  else if (startswith(intrinsic->name, "atomic_")) rewrite_atomic(statement);
  else if (startswith(intrinsic->name, "co_")) rewrite_collective(place);
}

/** Of the latest input or output statement, whose items follow it. */
static bool is_reading;

/** `place` is where other statements can go before this one. Within FORALL and WHERE, that is before the construct. */
static void rewrite_statement(Place &place, gfc_code *statement) {
  bool is_masked = statement != *place;
  bool is_intrinsic = statement->op == EXEC_CALL && statement->resolved_isym;
  if (is_masked || is_intrinsic) refuse_definitions(statement);
  if (is_intrinsic) rewrite_intrinsic_call(place, statement);
  if (statement->op == EXEC_ASSIGN && !is_masked) keep_shared_arguments(statement);
  if (statement->op == EXEC_ASSIGN && !is_masked) rewrite_assignment(statement);
  if (statement->op == EXEC_INIT_ASSIGN) rewrite_copier(statement);
  if (statement->op == EXEC_ALLOCATE) check_allocation_extents(statement);
  if (statement->op == EXEC_ALLOCATE) rewrite_allocation(place);
  if (statement->op == EXEC_DEALLOCATE) rewrite_deallocation(statement);
  if (statement->op == EXEC_POINTER_ASSIGN) check_pointer_bounds(statement->expr1);
  if (statement->op == EXEC_SYNC_IMAGES && statement->expr1 && statement->expr1->rank > 0) {
    converted(statement->expr1, intrinsic_type(BT_INTEGER, gfc_c_int_kind));
  }
  if (statement->op == EXEC_READ || statement->op == EXEC_WRITE || statement->op == EXEC_IOLENGTH) {
    is_reading = statement->op == EXEC_READ;
  }
  if (!is_masked) {
    name_mpi_buffers(place);
    pass_sections_to_mpi(statement);
    pass_parts_of_coarrays(place);
    lend_within_statement(place, statement->op == EXEC_TRANSFER && is_reading);
  }
  visit_expressions(statement, rewrite_expression, nullptr);
  hide_coarrays(place, statement);
}

static void rewrite_scope(gfc_namespace *scope);

/** `construct` is the place of the outermost FORALL or WHERE that the statements are in, or null. */
static void rewrite_statements(Place first, Place *construct) {
  for (Place place = first; *place; place = &(*place)->next) {
    gfc_code *statement = *place;
    if (statement->loc.lb) gfc_current_locus = statement->loc;
    rewrite_statement(construct ? *construct : place, statement);
    bool masks = statement->op == EXEC_FORALL || statement->op == EXEC_WHERE;
    if (statement->op == EXEC_BLOCK) rewrite_scope(statement->ext.block.ns);
    for (gfc_code *branch = statement->block; branch; branch = branch->block) {
      rewrite_statements(&branch->next, !construct && masks ? &place : construct);
    }
  }
}

static void rewrite_declaration(gfc_symbol *symbol) {
  if (symbol->ns != gfc_current_ns) return;
  if (symbol->declared_at.lb) gfc_current_locus = symbol->declared_at;
  check_declared_extents(symbol);
  for (int k = 0; symbol->as && k < symbol->as->rank; k++) {
    rewrite_expressions(symbol->as->lower[k]);
    rewrite_expressions(symbol->as->upper[k]);
  }
  if (symbol->ts.type == BT_CHARACTER && symbol->ts.u.cl) rewrite_expressions(symbol->ts.u.cl->length);
  destroy_at_exit(symbol);
}

static void prepare_types_of(gfc_symbol *symbol) {
  gfc_typespec &type = symbol->ts.type == BT_CLASS && symbol->attr.class_ok ? CLASS_DATA(symbol)->ts : symbol->ts;
  if (symbol->attr.flavor == FL_VARIABLE && type.type == BT_DERIVED) prepare_type(type.u.derived);
  if (symbol->attr.flavor == FL_DERIVED && !symbol->attr.use_assoc && symbol->components) prepare_type(symbol);
}

/** gfortran's own traversal marks the symbols, and may be under way. */
static void list_symbols(gfc_symtree *entry, std::vector<gfc_symbol *> &symbols) {
  if (!entry) return;
  list_symbols(entry->left, symbols);
  if (entry->n.sym) symbols.push_back(entry->n.sym);
  list_symbols(entry->right, symbols);
}

static void rewrite_scope(gfc_namespace *scope) {
  std::vector<gfc_symbol *> symbols;
  list_symbols(scope->sym_root, symbols);
  gfc_namespace *outer = gfc_current_ns;
  gfc_current_ns = scope;
  for (gfc_symbol *symbol : symbols) prepare_types_of(symbol);
  rewrite_statements(&scope->code, nullptr);
  for (gfc_symbol *symbol : symbols) rewrite_declaration(symbol);
  for (gfc_namespace *inner = scope->contained; inner; inner = inner->sibling) rewrite_scope(inner);
  gfc_current_ns = outer;
}

void rewrite_program() {
  static bool done;
  if (done || !gfc_global_ns_list || flag_coarray != GFC_FCOARRAY_LIB) return;
  done = true;
  locus where = gfc_current_locus;
  for (gfc_namespace *unit = gfc_global_ns_list; unit; unit = unit->sibling) rewrite_scope(unit);
  gfc_current_locus = where;
}

}  // namespace coarray
