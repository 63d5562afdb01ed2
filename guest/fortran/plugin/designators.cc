// Questions about a designator such as `a(i)[2]%b(:)`.
#include "syntax.h"

namespace coarray {

gfc_array_ref *image_selector(gfc_expr *designator) {
  if (designator->expr_type != EXPR_VARIABLE || !gfc_is_coindexed(designator)) return nullptr;
  gfc_ref *reference = designator->ref;
  while (reference->type != REF_ARRAY || reference->u.ar.codimen == 0) reference = reference->next;
  return &reference->u.ar;
}

bool has_reference(gfc_expr *designator, ref_type type) {
  gfc_ref *reference = designator->expr_type == EXPR_VARIABLE ? designator->ref : nullptr;
  while (reference && reference->type != type) reference = reference->next;
  return reference;
}

gfc_expr *fetched_object(gfc_expr *expression) {
  if (!expression || expression->expr_type != EXPR_FUNCTION) return nullptr;
  gfc_intrinsic_sym *intrinsic = expression->value.function.isym;
  return intrinsic && intrinsic->id == GFC_ISYM_CAF_GET ? expression->value.function.actual->expr : nullptr;
}

gfc_intrinsic_sym *intrinsic_called(gfc_code *statement) {
  return statement->op == EXEC_CALL ? statement->resolved_isym : nullptr;
}

bool goes_by_chain(gfc_expr *coindexed) {
  symbol_attribute attributes = gfc_caf_attr(coindexed);
  return attributes.alloc_comp || attributes.pointer_comp;
}

bool is_misdescribed(gfc_expr *designator) {
  if (designator->expr_type != EXPR_VARIABLE) return false;
  bool in_section = false;
  for (gfc_ref *reference = designator->ref; reference; reference = reference->next) {
    if (reference->type == REF_SUBSTRING || (in_section && reference->type != REF_ARRAY)) return true;
    in_section |= reference->type == REF_ARRAY && reference->u.ar.dimen > 0 && reference->u.ar.type != AR_ELEMENT;
  }
  return false;
}

}  // namespace coarray
