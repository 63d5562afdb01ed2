// The lower bounds of a whole coindexed component, `a[2]%b`. gfortran fetches it as an expression, whose bounds start
// at 1. The step of the last reference, which is otherwise 1, tells the library what to do about that.
#include "syntax.h"

namespace coarray {

enum { KEEP_BOUNDS = 0, EXPECT_BOUNDS_OF_1 = INT32_MIN };  // as in the library's gfortran.h

static gfc_array_ref *whole_component(gfc_expr *coindexed) {
  if (!coindexed || !image_selector(coindexed)) return nullptr;
  gfc_ref *last = coindexed->ref;
  while (last->next) last = last->next;
  return last->type == REF_ARRAY && last->u.ar.type == AR_FULL && last->u.ar.codimen == 0 ? &last->u.ar : nullptr;
}

static bool starts_at_1(gfc_array_spec *shape) {
  for (int k = 0; k < shape->rank; k++) {
    if (shape->lower[k]->expr_type != EXPR_CONSTANT || mpz_cmp_si(shape->lower[k]->value.integer, 1) != 0) return false;
  }
  return true;
}

static void mark(gfc_array_ref *array, int step) {
  array->stride[0] = gfc_get_int_expr(gfc_index_integer_kind, &array->where, step);
}

void keep_bounds(gfc_expr *target, gfc_expr *source) {
  gfc_array_ref *array = whole_component(source);
  symbol_attribute attributes = gfc_expr_attr(target);
  if (!array || !attributes.allocatable || attributes.codimension) return;
  if (array->as->type == AS_DEFERRED) {
    mark(array, KEEP_BOUNDS);
  } else if (!starts_at_1(array->as)) {
    refuse_at(source, "an allocation with the bounds of this component", "allocate the variable, and assign to `x(:)`");
  }
}

void check_bounds_enquiry(gfc_expr *expression) {
  gfc_intrinsic_sym *intrinsic = expression->expr_type == EXPR_FUNCTION ? expression->value.function.isym : nullptr;
  if (!intrinsic || (intrinsic->id != GFC_ISYM_LBOUND && intrinsic->id != GFC_ISYM_UBOUND)) return;
  gfc_array_ref *array = whole_component(fetched_object(expression->value.function.actual->expr));
  if (array && array->as->type == AS_DEFERRED) mark(array, EXPECT_BOUNDS_OF_1);
}

/** Bounds that are declared are the same on every image. Others are left for `check_bounds_enquiry`. */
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
