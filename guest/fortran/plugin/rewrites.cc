// gfortran 12 to 14 lower some coindexed assignments wrongly, and lose what a library would need to put that right.
// So these are rewritten, before they are lowered, into statements that mean the same and that gfortran gets right.
// By now an assignment with a coindexed side is a call of the intrinsic CAF_SEND, and any other reference of CAF_GET.
#include "syntax.h"

namespace coarray {

/** The statements within FORALL and WHERE, which can hold nothing but assignments. */
static std::set<gfc_code *> masked;

static void mend_coindexed(gfc_expr *coindexed, bool in_expression) {
  check_coindexed(coindexed, in_expression);
  gfc_typespec *type = &coindexed->symtree->n.sym->ts;
  bool selected = false;
  for (gfc_ref *reference = coindexed->ref; reference; reference = reference->next) {
    if (reference->type == REF_COMPONENT && !selected) type = &reference->u.c.component->ts;
    if (reference->type != REF_ARRAY) continue;
    gfc_array_ref &subscripts = reference->u.ar;
    selected |= subscripts.codimen > 0;
    // The library is not told a vector's stride. Parentheses make a packed copy.
    for (int k = 0; k < subscripts.dimen; k++) {
      gfc_expr *&vector = subscripts.start[k];
      bool is_variable = subscripts.dimen_type[k] == DIMEN_VECTOR && vector->expr_type == EXPR_VARIABLE;
      if (is_variable && !gfc_is_simply_contiguous(vector, false, true)) vector = gfc_get_parentheses(vector);
    }
  }
  // A chain of references says which component is meant. gfortran makes one for a type that it thinks has a pointer.
  if (is_misdescribed(coindexed) && !goes_by_chain(coindexed)) {
    if (type->type == BT_CLASS) type = &type->u.derived->components->ts;
    if (type->type != BT_DERIVED) gfc_fatal_error("gfortran cannot compile the section at %L", &coindexed->where);
    type->u.derived->attr.pointer_comp = 1;
  }
  if (goes_by_chain(coindexed)) check_chain(coindexed);
}

static bool has_part(gfc_expr *designator) {
  return has_reference(designator, REF_SUBSTRING) || has_reference(designator, REF_INQUIRY);
}

/** A get by CAF_SEND saves a temporary, but handles only plain variables. Any other becomes an assignment again. */
static void mend_get(gfc_code *statement, gfc_expr *target, gfc_expr *source) {
  bool reallocates = target->ts.deferred || (has_reference(target, REF_COMPONENT) && gfc_expr_attr(target).allocatable);
  bool is_remote = image_selector(source);
  // It would reach both sides by a chain.
  bool forces_chain = gfc_caf_attr(target).codimension && goes_by_chain(target) && !goes_by_chain(source);
  bool is_plain = !is_misdescribed(target) && !gfc_has_vector_subscript(target) && !forces_chain && !reallocates;
  if (is_remote && is_plain && !has_part(source) && !masked.count(statement)) {
    keep_bounds(target, source);
    return mend_coindexed(source, image_selector(source)->team);
  }
  statement->op = EXEC_ASSIGN;
  statement->ext.actual = nullptr;
  statement->expr1 = target;
  statement->expr2 = is_remote ? fetch(source) : source;
  // This adds any conversion.
  gfc_check_assign(target, statement->expr2, true);
}

/** gfortran drops the STAT= of a put, so a call after the put fetches it. */
static void add_status_call(gfc_code *statement, gfc_expr *stat) {
  if (stat->ts.kind != gfc_c_int_kind) gfc_fatal_error("the STAT= variable at %L must be of kind 4", &stat->where);
  gfc_code *call = new_statement(EXEC_CALL, statement->loc);
  call->resolved_sym = gfc_get_intrinsic_sub_symbol("_gfortran_caf_access_status");
  call->ext.actual = gfc_get_actual_arglist();
  call->ext.actual->expr = gfc_copy_expr(stat);
  insert_after(statement, call);
}

static void mend_put(gfc_code *statement, gfc_expr *target, gfc_actual_arglist *argument) {
  gfc_expr *source = argument->expr;
  gfc_array_ref *selector = image_selector(target);
  bool is_remote = image_selector(source);
  if (masked.count(statement)) gfc_fatal_error("gfortran cannot compile a put in FORALL at %L", &target->where);
  mend_coindexed(target, false);
  if (selector->team && (is_remote || goes_by_chain(target))) check_coindexed(target, true);
  if (selector->stat) add_status_call(statement, selector->stat);
  selector->stat = nullptr;
  bool is_computed = source->expr_type != EXPR_VARIABLE && source->expr_type != EXPR_CONSTANT;
  bool needs_copy = is_remote ? has_part(source) || goes_by_chain(target) != goes_by_chain(source)
                              : gfc_has_vector_subscript(source) || (source->ts.type == BT_CHARACTER && is_computed);
  if (needs_copy || is_misdescribed(source)) pass_copy(statement, argument, false);
  else if (is_remote) mend_coindexed(source, image_selector(source)->team);
}

/** gfortran takes a local assignment between coarrays for a remote one, if either side is an allocatable component. */
static void mend_local_assignment(gfc_code *statement) {
  gfc_expr *target = statement->expr1, *&source = statement->expr2;
  bool components[2];
  symbol_attribute left = gfc_caf_attr(target, false, &components[0]);
  symbol_attribute right = gfc_caf_attr(source, false, &components[1]);
  if (source->expr_type != EXPR_VARIABLE || source->ts.type == BT_CLASS) return;
  if (!left.codimension || !right.codimension) return;
  if (!(left.allocatable && components[0]) && !(right.allocatable && components[1])) return;
  // Parentheses cost no copy, but lose the bounds.
  if (gfc_expr_attr(target).allocatable && !masked.count(statement)) copy_beforehand(statement, source);
  else source = gfc_get_parentheses(source);
}

/** Stops at a reference that CAF_GET would get wrong, unless it is in a constructor, where it may depend on a loop. */
static int find_awkward_get(gfc_expr **at, int *descend, void *found) {
  gfc_expr *object = fetched_object(*at);
  *descend = (*at)->expr_type != EXPR_ARRAY;
  if (!object || !(has_part(object) || (gfc_has_vector_subscript(object) && !goes_by_chain(object)))) return 0;
  *static_cast<gfc_expr **>(found) = *at;
  return 1;
}

/** It takes one at a time: the walk comes to the statement again, in its new block. */
static void hoist_awkward_get(gfc_code *statement) {
  gfc_expr *found = nullptr;
  auto search = [&](gfc_expr *&expression) { gfc_expr_walker(&expression, find_awkward_get, &found); };
  if (statement->op == EXEC_IF) search(statement->block->expr1);
  if (statement->op == EXEC_TRANSFER) search(statement->expr1);
  if (statement->op == EXEC_ASSIGN) search(statement->expr2);
  if (statement->op == EXEC_CALL) {
    for (gfc_actual_arglist *actual = statement->ext.actual; actual; actual = actual->next) search(actual->expr);
  }
  if (found) get_beforehand(statement, found);
}

static int note_masked(gfc_code **at, int *, void *) {
  masked.insert(*at);
  return 0;
}

static int skip_expression(gfc_expr **, int *, void *) { return 0; }

static int rewrite_statement(gfc_code **at, int *, void *) {
  gfc_code *statement = *at;
  check_statement(statement);
  bool masks = statement->op == EXEC_FORALL || statement->op == EXEC_WHERE;
  for (gfc_code *branch = statement->block; masks && branch; branch = branch->block) {
    gfc_code_walker(&branch->next, note_masked, skip_expression, nullptr);
  }
  if (gfc_intrinsic_sym *intrinsic = intrinsic_called(statement)) {
    gfc_actual_arglist *first = statement->ext.actual;
    bool sends = intrinsic->id == GFC_ISYM_CAF_SEND;
    if (sends && image_selector(first->expr)) mend_put(statement, first->expr, first->next);
    else if (sends) mend_get(statement, first->expr, first->next->expr);
    else if (startswith(intrinsic->name, "co_") && is_misdescribed(first->expr)) pass_copy(statement, first, true);
  }
  if (statement->op == EXEC_ASSIGN) mend_local_assignment(statement);
  if (!masked.count(statement)) hoist_awkward_get(statement);
  return 0;
}

static int rewrite_expression(gfc_expr **at, int *, void *) {
  check_bounds_enquiry(*at);
  gfc_expr *coindexed = fetched_object(*at);
  if (coindexed && image_selector(coindexed)) mend_coindexed(coindexed, true);
  return 0;
}

static void rewrite_units(gfc_namespace *first) {
  for (gfc_namespace *unit = first; unit; unit = unit->sibling) {
    gfc_current_ns = unit;
    gfc_code_walker(&unit->code, rewrite_statement, rewrite_expression, nullptr);
    rewrite_units(unit->contained);
  }
}

void rewrite_program() {
  static bool done;
  if (done || !gfc_global_ns_list || flag_coarray != GFC_FCOARRAY_LIB) return;
  done = true;
  gfc_namespace *current = gfc_current_ns;
  rewrite_units(gfc_global_ns_list);
  gfc_current_ns = current;
}

}  // namespace coarray
