// Intrinsics such as RESHAPE and MERGE give results that point to their arguments' allocatable components. gfortran
// copies those too late, when it has freed the ones of an argument that is no variable; and for MERGE not at all.
#include "syntax.h"

namespace coarray {

std::vector<gfc_expr **> shared_arguments(gfc_expr *call) {
  std::vector<gfc_expr **> shared;
  gfc_isym_id id = intrinsic_of(call);
  if (id == GFC_ISYM_NONE || id == GFC_ISYM_CAF_GET || !has_allocations(call->ts)) return shared;
  for (gfc_actual_arglist *actual = call->value.function.actual; actual; actual = actual->next) {
    if (id != GFC_ISYM_TRANSFER && actual->expr && has_allocations(actual->expr->ts)) shared.push_back(&actual->expr);
  }
  return shared;
}

gfc_expr **fetched_string_in(gfc_expr *built) {
  if (built->expr_type != EXPR_STRUCTURE) return nullptr;
  gfc_constructor *at = gfc_constructor_first(built->value.constructor);
  for (gfc_component *part = built->ts.u.derived->components; part && at; part = part->next) {
    if (part->ts.deferred && !part->as && fetched_object(at->expr)) return &at->expr;
    at = gfc_constructor_next(at);
  }
  return nullptr;
}

void keep_shared_arguments(gfc_code *assignment) {
  gfc_expr *source = assignment->expr2;
  if (gfc_expr **text = flag_realloc_lhs ? fetched_string_in(source) : nullptr) return (void)use_copy(assignment, *text);
  if (!flag_realloc_lhs || intrinsic_of(source) == GFC_ISYM_MERGE || is_copied_wrongly(source->ts)) return;
  for (gfc_expr **argument : shared_arguments(source)) {
    // The assignment is visited again, within the block.
    if ((*argument)->expr_type != EXPR_VARIABLE) return (void)use_copy(assignment, *argument);
  }
}

/** An elemental function of the library's, which copies the components. */
static gfc_expr *copying_merge(gfc_expr *merge) {
  gfc_actual_arglist *first = merge->value.function.actual;
  Arguments arguments = {{first->expr, Argument::READ},
                         {first->next->expr, Argument::READ},
                         {converted(first->next->next->expr, intrinsic_type(BT_LOGICAL, 4)), Argument::READ},
                         {layout_of_type(merge->ts), Argument::READ}};
  gfc_expr *call = call_function("merge", arguments, {merge->ts});
  gfc_symbol *function = call->value.function.esym;
  function->attr.elemental = 1;
  for (gfc_formal_arglist *formal = function->formal; formal; formal = formal->next) {
    formal->sym->as = nullptr;
    formal->sym->attr.dimension = 0;
  }
  call->rank = merge->rank;
  call->shape = gfc_copy_shape(merge->shape, merge->rank);
  return call;
}

void rewrite_sharing(gfc_expr *&expression) {
  std::vector<gfc_expr **> shared = shared_arguments(expression);
  // Within FORALL and WHERE, such an object has not been lent.
  for (gfc_expr **argument : shared) {
    if (fetched_object(*argument)) refuse_within(*argument);
  }
  if (!shared.empty() && intrinsic_of(expression) == GFC_ISYM_MERGE) expression = copying_merge(expression);
}

}  // namespace coarray
