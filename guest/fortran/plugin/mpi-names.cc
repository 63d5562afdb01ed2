// Tells the race checker the name and the bounds of each variable that MPI keeps as a buffer. That takes a call, so only
// a program that checks its bounds does it.
#include "syntax.h"

namespace coarray {

/** The subscripts of the array that the buffer is part of; or null for a scalar. */
static gfc_ref *subscripts_of(gfc_expr *buffer) {
  gfc_ref *last = last_reference(buffer);
  return section_of(buffer) ?: last && last->type == REF_ARRAY ? last : nullptr;
}

/** As in `cell%halo`, with no subscripts. */
static string name_before(gfc_expr *buffer, gfc_ref *end) {
  string name = buffer->symtree->n.sym->name;
  for (gfc_ref *reference = buffer->ref; reference != end; reference = reference->next) {
    if (reference->type != REF_COMPONENT || is_class_data(reference)) continue;
    name += string("%") + reference->u.c.component->name;
  }
  return name;
}

/** A coarray has its name already. The others have no size that is known here, or may not be there at all. */
static bool can_be_named(gfc_expr *buffer, gfc_ref *subscripts) {
  if (coarray_reference(buffer) || buffer->symtree->n.sym->attr.optional) return false;
  if (subscripts) {
    array_type form = subscripts->u.ar.as->type;
    if (form == AS_ASSUMED_SIZE || form == AS_ASSUMED_RANK || subscripts->next) return false;
  }
  for (gfc_ref *reference = buffer->ref; reference; reference = reference->next) {
    if (reference->type == REF_INQUIRY || (is_class_data(reference) && reference->next == subscripts)) return false;
  }
  return is_number(buffer->ts) || buffer->ts.type == BT_DERIVED;
}

static void name_buffer(Place &place, gfc_expr *buffer) {
  gfc_ref *subscripts = subscripts_of(buffer);
  if (!can_be_named(buffer, subscripts)) return;
  fix_subscripts(place, buffer, subscripts);
  Argument name = {text_constant(name_before(buffer, subscripts)), Argument::READ};
  Arguments arguments = subscripts ? Arguments{{whole_before(buffer, subscripts), Argument::WRITTEN}, name}
                                   : Arguments{address_of(buffer), {integer(size_in_bytes(buffer->ts))}, name};
  insert_before(place, call_subroutine(NAMING_PREFIX + (subscripts ? "array" : "scalar"), arguments));
}

void name_mpi_buffers(Place &place) {
  gfc_code *call = *place;
  if (!(gfc_option.rtcheck & GFC_RTCHECK_BOUNDS) || call->op != EXEC_CALL || !call->resolved_sym) return;
  unsigned buffers = kept_buffers_of(call->resolved_sym->name);
  for (gfc_actual_arglist *actual = call->ext.actual; buffers && actual; actual = actual->next, buffers /= 2) {
    if (buffers % 2 && actual->expr && actual->expr->expr_type == EXPR_VARIABLE) name_buffer(place, actual->expr);
  }
}

}  // namespace coarray
