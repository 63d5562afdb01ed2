// Enquiries about coindexed objects. gfortran would get the whole object, and ask the copy, whose bounds start at 1.
#include "syntax.h"

namespace coarray {

/** Whether it is all of an array component, `a[2]%b`, whose bounds are then its own. */
static gfc_array_ref *whole_component(gfc_expr *coindexed) {
  gfc_ref *last = coindexed && image_selector(coindexed) ? last_reference(coindexed) : nullptr;
  return last && last->type == REF_ARRAY && last->u.ar.type == AR_FULL && last->u.ar.codimen == 0 ? &last->u.ar
                                                                                                  : nullptr;
}

void rewrite_enquiry(gfc_expr *&expression) {
  gfc_isym_id id = intrinsic_of(expression);
  static const std::map<gfc_isym_id, string> functions = {
      {GFC_ISYM_ALLOCATED, "is_allocated"}, {GFC_ISYM_LEN, "length"},   {GFC_ISYM_SIZE, "size"},
      {GFC_ISYM_SHAPE, "size"},             {GFC_ISYM_LBOUND, "lbound"}, {GFC_ISYM_UBOUND, "ubound"},
  };
  if (!functions.count(id)) return;
  gfc_actual_arglist *first = expression->value.function.actual;
  gfc_expr *object = fetched_object(first->expr);
  if (!object || !image_selector(object)) return;
  const string &name = functions.at(id);
  if (id == GFC_ISYM_ALLOCATED && !coarray_reference(object)->next) {
    // A coarray is allocated on all images or on none.
    first->expr = whole_before(object, coarray_reference(object));
  } else if (id == GFC_ISYM_ALLOCATED || id == GFC_ISYM_LEN) {
    Result result = {intrinsic_type(expression->ts.type, 4)};
    expression = converted(call_function(name, {{walk_to(object)}}, result), expression->ts);
  } else if (expression->rank == 0) {
    gfc_expr *dimension = first->next->expr;
    Arguments arguments = {{walk_to(object)}, {dimension ? wide(dimension) : integer(0, 8)}};
    expression = converted(call_function(dimension ? name : "count", dimension ? arguments : Arguments{arguments[0]}),
                           expression->ts);
  } else {
    Result result = {intrinsic_type(BT_INTEGER, 4), 1, Result::ALLOCATABLE};
    gfc_expr *all = call_function(name + "s", {{walk_to(object)}}, result);
    all->shape = gfc_copy_shape(expression->shape, 1);
    expression = converted(all, expression->ts);
  }
}

/** Bounds that are declared are the same on every image. Others are left for `rewrite_enquiry`. */
template <gfc_isym_id id> static void hook_enquiry(const char *name) {
  static auto simplify = gfc_find_function(name)->simplify.f3;
  gfc_find_function(name)->simplify.f3 = [](gfc_expr *array, gfc_expr *dimension, gfc_expr *kind) {
    gfc_array_ref *whole = whole_component(fetched_object(array));
    if (!whole) return simplify(array, dimension, kind);
    return whole->as->type == AS_DEFERRED ? nullptr : simplify(fetched_object(array), dimension, kind);
  };
}

void hook_bounds_enquiries() {
  hook_enquiry<GFC_ISYM_LBOUND>("lbound");
  hook_enquiry<GFC_ISYM_UBOUND>("ubound");
}

}  // namespace coarray
