// Questions about a designator such as `a(i)[2]%b(:)`.
#include "syntax.h"

namespace coarray {

gfc_ref *coarray_reference(gfc_expr *designator) {
  gfc_ref *reference = designator && designator->expr_type == EXPR_VARIABLE ? designator->ref : nullptr;
  for (; reference; reference = reference->next) {
    if (reference->type == REF_ARRAY && reference->u.ar.as && reference->u.ar.as->corank > 0) break;
  }
  return reference;
}

gfc_array_ref *image_selector(gfc_expr *designator) {
  gfc_ref *reference = coarray_reference(designator);
  return reference && gfc_is_coindexed(designator) ? &reference->u.ar : nullptr;
}

gfc_ref *last_reference(gfc_expr *designator) {
  gfc_ref *last = designator->ref;
  while (last && last->next) last = last->next;
  return last;
}

bool is_class_data(gfc_ref *reference) {
  return reference->type == REF_COMPONENT && strcmp(reference->u.c.component->name, "_data") == 0;
}

gfc_isym_id intrinsic_of(gfc_expr *expression) {
  bool is_intrinsic = expression && expression->expr_type == EXPR_FUNCTION && expression->value.function.isym;
  return is_intrinsic ? expression->value.function.isym->id : GFC_ISYM_NONE;
}

gfc_expr *fetched_object(gfc_expr *expression) {
  return intrinsic_of(expression) == GFC_ISYM_CAF_GET ? expression->value.function.actual->expr : nullptr;
}

gfc_ref *section_of(gfc_expr *designator) {
  gfc_ref *reference = designator->expr_type == EXPR_VARIABLE ? designator->ref : nullptr;
  for (; reference; reference = reference->next) {
    if (reference->type == REF_ARRAY && reference->u.ar.dimen > 0 && reference->u.ar.type != AR_ELEMENT) break;
  }
  return reference;
}

bool has_part_of_section(gfc_expr *designator) { return section_of(designator) && section_of(designator)->next; }

gfc_expr *whole_before(gfc_expr *designator, gfc_ref *subscripts) {
  gfc_expr *whole = gfc_copy_expr(designator);
  whole->ts = designator->symtree->n.sym->ts;
  gfc_ref *last = whole->ref;
  for (gfc_ref *reference = designator->ref; reference != subscripts; reference = reference->next, last = last->next) {
    if (reference->type == REF_COMPONENT) whole->ts = reference->u.c.component->ts;
  }
  gfc_array_spec *shape = subscripts->u.ar.as;
  gfc_array_ref &all = last->u.ar = {};
  all.type = shape->rank > 0 ? AR_FULL : AR_ELEMENT;
  all.as = shape;
  all.where = subscripts->u.ar.where;
  all.dimen = whole->rank = shape->rank;
  all.codimen = shape->corank;
  for (int k = 0; k < all.dimen + all.codimen; k++) all.dimen_type[k] = k < all.dimen ? DIMEN_RANGE : DIMEN_THIS_IMAGE;
  last->next = nullptr;
  whole->shape = nullptr;
  if (whole->ts.type != BT_CLASS) return whole;
  gfc_fix_class_refs(whole);
  whole->ts = CLASS_DATA(whole)->ts;
  return whole;
}

bool is_number(const gfc_typespec &type) {
  return type.type == BT_INTEGER || type.type == BT_LOGICAL || type.type == BT_REAL || type.type == BT_COMPLEX;
}

bool is_plain(gfc_expr *coindexed) {
  symbol_attribute attributes = gfc_caf_attr(coindexed);
  gfc_array_ref *selector = image_selector(coindexed);
  if (coindexed->rank > 0 || !is_number(coindexed->ts) || selector->stat || selector->team) return false;
  if (attributes.alloc_comp || attributes.pointer_comp || coindexed->symtree->n.sym->ts.type == BT_CLASS) return false;
  for (gfc_ref *reference = coindexed->ref; reference; reference = reference->next) {
    if (reference->type == REF_INQUIRY) return false;
    for (int k = 0; reference->type == REF_ARRAY && k < reference->u.ar.dimen + reference->u.ar.codimen; k++) {
      // gfortran would cut the subscript to 32 bits.
      if (reference->u.ar.start[k] && reference->u.ar.start[k]->ts.kind > gfc_index_integer_kind) return false;
    }
  }
  return true;
}

bool is_reallocatable(gfc_expr *variable) {
  gfc_ref *last = last_reference(variable);
  if (last && last->type == REF_ARRAY && (last->u.ar.type != AR_FULL || last->u.ar.as->corank > 0)) return false;
  return gfc_expr_attr(variable).allocatable && !has_part_of_section(variable);
}

}  // namespace coarray
