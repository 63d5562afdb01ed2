// Coindexed constructs that gfortran would silently compile into something else, and that rewrites.cc cannot mend.
#include "syntax.h"

namespace coarray {

void refuse_at(gfc_expr *expression, const char *what, const char *advice) {
  gfc_fatal_error("gfortran cannot compile %s at %L: %s", what, &expression->where, advice);
}

void check_coindexed(gfc_expr *coindexed, bool in_expression) {
  if (has_reference(coindexed, REF_SUBSTRING)) {
    refuse_at(coindexed, "this use of a coindexed substring", "get or put the whole string");
  }
  if (has_reference(coindexed, REF_INQUIRY) && (coindexed->rank > 0 || goes_by_chain(coindexed))) {
    refuse_at(coindexed, "this part of a coindexed complex number", "get or put the whole number");
  }
  if (coindexed->ts.type == BT_CHARACTER && coindexed->ts.deferred && coindexed->rank == 0 &&
      has_reference(coindexed, REF_COMPONENT) && gfc_expr_attr(coindexed).allocatable) {
    refuse_at(coindexed, "a coindexed component of deferred length", "give it a length, or use an array of characters");
  }
  if (in_expression && gfc_has_vector_subscript(coindexed) && !goes_by_chain(coindexed)) {
    refuse_at(coindexed, "this use of a coindexed object with a vector subscript", "assign it to a local array first");
  }
  if (in_expression && image_selector(coindexed)->team) {
    refuse_at(coindexed, "TEAM= in a reference", "use the image's index in the current team");
  }
}

void check_chain(gfc_expr *coindexed) {
  for (gfc_ref *reference = coindexed->ref; reference; reference = reference->next) {
    if (reference->type != REF_ARRAY || reference->u.ar.as->type != AS_EXPLICIT) continue;
    for (int k = 0; k < reference->u.ar.dimen; k++) {
      if (reference->u.ar.dimen_type[k] != DIMEN_VECTOR) continue;
      refuse_at(coindexed, "this vector subscript of an array of fixed size", "use a loop, or an allocatable array");
    }
  }
}

/** The copy would point into the other image's memory. */
static void check_copy(gfc_expr *coindexed) {
  if (coindexed && image_selector(coindexed) && coindexed->ts.type == BT_DERIVED &&
      coindexed->ts.u.derived->attr.alloc_comp) {
    refuse_at(coindexed, "a copy of a coindexed object with allocatable components", "get the components one by one");
  }
}

/** The offset would count from the component, and the token be that of the coarray. */
static void check_atom(gfc_expr *atom) {
  gfc_expr *variable = fetched_object(atom) ? fetched_object(atom) : atom;
  gfc_symbol *whole = variable->symtree->n.sym;
  if (whole->attr.codimension && whole->ts.type == BT_DERIVED && whole->ts.u.derived->attr.alloc_comp) {
    refuse_at(atom, "an atomic variable in a type with allocatable components", "make it a coarray of its own");
  }
}

void check_statement(gfc_code *statement) {
  if (statement->op == EXEC_ASSIGN) check_copy(fetched_object(statement->expr2));
  gfc_intrinsic_sym *intrinsic = intrinsic_called(statement);
  if (!intrinsic) return;
  gfc_actual_arglist *arguments = statement->ext.actual;
  if (intrinsic->id == GFC_ISYM_CAF_SEND) check_copy(arguments->next->expr);
  if (startswith(intrinsic->name, "atomic_")) {
    check_atom((intrinsic->id == GFC_ISYM_ATOMIC_REF ? arguments->next : arguments)->expr);
  }
}

}  // namespace coarray
