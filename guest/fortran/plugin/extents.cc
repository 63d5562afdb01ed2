// Bounds and lengths have 32 bits, and gfortran cuts longer ones in silence. Those that make an object are checked.
#include "syntax.h"

namespace coarray {

static bool is_short_constant(gfc_expr *value) {
  return value->expr_type == EXPR_CONSTANT && mpz_cmpabs_ui(value->value.integer, INT32_MAX / 2) < 0;
}

static bool may_be_long(gfc_expr *value) {
  bool is_integer = value && value->ts.type == BT_INTEGER && value->rank == 0;
  return is_integer && value->ts.kind > gfc_index_integer_kind && !is_short_constant(value);
}

/** For a value that gfortran cuts, or has put within a conversion that does. */
static void narrow(gfc_expr *&value) {
  if (intrinsic_of(value) == GFC_ISYM_CONVERSION) return narrow(value->value.function.actual->expr);
  if (may_be_long(value)) value = converted(call_function("narrow", {{wide(value)}}), value->ts);
}

/** An ALLOCATE with a STAT= becomes `if (all fit) allocate (…)`. */
void check_allocation_extents(gfc_code *statement) {
  static std::set<gfc_alloc *> checked;
  if (!checked.insert(statement->ext.alloc.list).second) return;
  gfc_expr *all_fit = nullptr;
  gfc_code *evaluations = nullptr, **end = &evaluations;
  auto evaluate_once = [&](gfc_expr *&bound) {
    if (bound->expr_type == EXPR_CONSTANT || (bound->expr_type == EXPR_VARIABLE && !bound->ref)) return wide(bound);
    gfc_symbol *value = declare_temporary(bound->ts, 0);
    *end = new_statement(EXEC_ASSIGN, variable_of(value), bound);
    end = &(*end)->next;
    return wide(bound = variable_of(value));
  };
  auto check = [&](gfc_expr *lower, gfc_expr *upper) {
    Arguments arguments = with_status({{lower}, {upper}}, statement->expr1, statement->expr2);
    gfc_expr *fits = call_function("fits", arguments, {intrinsic_type(BT_LOGICAL, 4)});
    if (all_fit) (fits = gfc_get_operator_expr(&gfc_current_locus, INTRINSIC_AND, all_fit, fits))->ts = all_fit->ts;
    all_fit = fits;
  };
  for (gfc_alloc *object = statement->ext.alloc.list; object; object = object->next) {
    gfc_ref *last = last_reference(object->expr);
    for (int k = 0; last && last->type == REF_ARRAY && last->u.ar.type != AR_FULL && k < last->u.ar.dimen; k++) {
      // A lone upper bound is in the place of the lower one.
      gfc_expr *&first = last->u.ar.start[k], *&second = last->u.ar.end[k];
      bool may_start_low = first && second && !is_short_constant(first);
      if (!may_be_long(first) && !may_be_long(second) && !may_start_low) continue;
      gfc_expr *lower = first && second ? evaluate_once(first) : integer(1, 8);
      check(lower, evaluate_once(second ? second : first));
    }
  }
  gfc_typespec &type = statement->ext.alloc.ts;
  if (type.type == BT_CHARACTER && may_be_long(type.u.cl->length))
    check(integer(1, 8), evaluate_once(type.u.cl->length));
  if (!all_fit) return;
  gfc_code *allocation = detached_copy(statement);
  replace_statement(statement, new_statement(EXEC_NOP));
  // With no STAT= the library ends the job, and GCC is to see no path on which nothing is allocated.
  insert_after(statement, allocation->expr1 ? new_if(all_fit, allocation) : allocation);
  if (!allocation->expr1) insert_after(statement, new_if(all_fit, nullptr));
  *end = statement->next;
  statement->next = evaluations;
}

/** The size of an automatic array would wrap, even where each of its bounds fits. */
static void check_automatic_size(gfc_symbol *array) {
  gfc_expr *count = integer(1, 8);
  for (int k = 0; k < array->as->rank; k++) {
    Arguments arguments = {{count}, {wide(array->as->lower[k])}, {wide(array->as->upper[k])}};
    count = call_function("times_extent", arguments, {count->ts});
  }
  rewrite_expressions(count);
  gfc_code *check = call_subroutine("check_size", {{count}, {integer(size_in_bytes(array->ts))}});
  check->next = array->ns->code;
  array->ns->code = check;
}

void check_declared_extents(gfc_symbol *variable) {
  if (variable->attr.flavor != FL_VARIABLE || variable->attr.dummy || variable->attr.use_assoc) return;
  // With ENTRY, a bound may be an argument that this call lacks.
  bool is_array = variable->as && variable->as->type == AS_EXPLICIT && variable->attr.referenced;
  if (is_array && !gfc_is_compile_time_shape(variable->as) && !variable->ns->entries && !variable->assoc) {
    check_automatic_size(variable);
  }
  for (int k = 0; variable->as && variable->as->type == AS_EXPLICIT && k < variable->as->rank; k++) {
    for (gfc_expr **bound : {&variable->as->lower[k], &variable->as->upper[k]}) {
      if (*bound && (*bound)->expr_type != EXPR_CONSTANT) narrow(*bound);
    }
  }
  gfc_charlen *string = variable->ts.type == BT_CHARACTER ? variable->ts.u.cl : nullptr;
  if (string && string->length && string->length->expr_type != EXPR_CONSTANT) narrow(string->length);
}

void check_intrinsic_extents(gfc_expr *expression) {
  gfc_isym_id id = intrinsic_of(expression);
  bool is_second = id == GFC_ISYM_REPEAT || id == GFC_ISYM_CSHIFT || id == GFC_ISYM_EOSHIFT;
  if (!is_second && id != GFC_ISYM_SPREAD && id != GFC_ISYM_TRANSFER) return;
  gfc_actual_arglist *second = expression->value.function.actual->next;
  narrow((is_second ? second : second->next)->expr);
}

/** Only under -fcheck=bounds, whose test would otherwise see what is left of the subscript. */
void check_subscripts(gfc_expr *variable) {
  if (variable->expr_type != EXPR_VARIABLE || !(gfc_option.rtcheck & GFC_RTCHECK_BOUNDS) || image_selector(variable))
    return;
  for (gfc_ref *reference = variable->ref; reference; reference = reference->next) {
    for (int k = 0; reference->type == REF_ARRAY && k < reference->u.ar.dimen; k++) {
      if (reference->u.ar.dimen_type[k] == DIMEN_ELEMENT) narrow(reference->u.ar.start[k]);
    }
  }
}

void check_pointer_bounds(gfc_expr *pointer) {
  gfc_ref *last = last_reference(pointer);
  for (int k = 0; last && last->type == REF_ARRAY && k < last->u.ar.dimen; k++) {
    narrow(last->u.ar.start[k]);
    narrow(last->u.ar.end[k]);
  }
}

}  // namespace coarray
