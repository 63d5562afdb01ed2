// mpif.h has no interfaces, so gfortran passes a copy of an array section with gaps, and drops it after the call. A
// non-blocking call needs its buffer for longer. Such a call is led to the procedure that the module mpi would call,
// which takes descriptors.
#include "syntax.h"

namespace coarray {

string mpi_buffers;

unsigned kept_buffers_of(const string &procedure) {
  size_t at = mpi_buffers.find("," + procedure + ":");
  return at == string::npos ? 0 : atoi(mpi_buffers.c_str() + at + procedure.size() + 2);
}

static bool may_have_gaps(gfc_expr *actual) {
  return actual->expr_type == EXPR_VARIABLE && actual->rank > 0 && !gfc_has_vector_subscript(actual) &&
         !gfc_is_simply_contiguous(actual, false, true);
}

/** A buffer is `type(*), target :: x(..)`, and any other argument goes by its address. */
static gfc_symbol *dummy_in_mpi(gfc_namespace *scope, gfc_expr *actual, bool is_buffer) {
  gfc_symbol *dummy = gfc_new_symbol("dummy", scope);
  dummy->attr.flavor = FL_VARIABLE;
  dummy->attr.dummy = 1;
  dummy->attr.target = is_buffer;
  dummy->ts.type = BT_ASSUMED;
  if (!is_buffer && actual->rank == 0) return dummy;
  dummy->attr.dimension = 1;
  dummy->as = gfc_get_array_spec();
  dummy->as->type = is_buffer ? AS_ASSUMED_RANK : AS_ASSUMED_SIZE;
  dummy->as->rank = is_buffer ? -1 : 1;
  if (!is_buffer) dummy->as->lower[0] = integer(1);
  return dummy;
}

void pass_sections_to_mpi(gfc_code *call) {
  gfc_symbol *called = call->op == EXEC_CALL ? call->resolved_sym : nullptr;
  if (!called || called->attr.if_source != IFSRC_UNKNOWN || called->attr.dummy) return;
  unsigned buffers = kept_buffers_of(called->name), bit = 1;
  bool has_gaps = false;
  for (gfc_actual_arglist *actual = call->ext.actual; buffers && actual; actual = actual->next, bit *= 2) {
    if (!actual->expr) return;
    has_gaps |= (buffers & bit) && may_have_gaps(actual->expr);
  }
  if (!has_gaps) return;

  gfc_symbol *bound = gfc_new_symbol((called->name + string("_c")).c_str(), gfc_current_ns);
  bound->binding_label = bound->name;
  bound->attr.flavor = FL_PROCEDURE;
  bound->attr.if_source = IFSRC_IFBODY;
  bound->attr.subroutine = bound->attr.external = bound->attr.is_bind_c = bound->attr.always_explicit = 1;
  // gfortran asks a dummy's scope whether it takes C's descriptors.
  bound->formal_ns = gfc_get_namespace(nullptr, 0);
  bound->formal_ns->proc_name = bound;
  gfc_formal_arglist **formal = &bound->formal;
  for (gfc_actual_arglist *actual = call->ext.actual; actual; actual = actual->next, buffers /= 2) {
    *formal = gfc_get_formal_arglist();
    (*formal)->sym = dummy_in_mpi(bound->formal_ns, actual->expr, buffers & 1);
    formal = &(*formal)->next;
  }
  call->symtree = XCNEW(gfc_symtree);
  call->symtree->name = bound->name;
  call->symtree->n.sym = call->resolved_sym = bound;
}

}  // namespace coarray
