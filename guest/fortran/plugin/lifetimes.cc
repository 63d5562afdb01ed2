// The beginning and the end of allocatable coarrays. The library ends them, since it alone can first wait for the other
// images, then finalise and free the components, and do the same at END TEAM.
#include "syntax.h"

namespace coarray {

static bool is_whole_coarray(gfc_expr *variable) {
  gfc_ref *reference = coarray_reference(variable);
  return reference ? !reference->next : gfc_expr_attr(variable).codimension;
}

/** The object of an ALLOCATE or DEALLOCATE, less any bounds. */
static gfc_expr *whole_of(gfc_expr *object) {
  gfc_ref *last = last_reference(object);
  return last && last->type == REF_ARRAY ? whole_before(object, last) : gfc_copy_expr(object);
}

static Arguments variable_and_layout(gfc_expr *coarray) {
  return {address_of(whole_of(coarray)), {layout_of_variable(coarray)}};
}

static gfc_expr *adopt(gfc_expr *coarray) {
  return call_function("adopt", variable_and_layout(coarray), {intrinsic_type(BT_LOGICAL, 4)});
}

/** Whether SOURCE= must become an assignment, which `hide_coarrays` or `rewrite_assignment` then puts right. */
static bool must_assign(gfc_expr *source, gfc_expr *object) {
  if (!source || source->mold || object->ts.type == BT_CLASS || !has_allocations(object->ts)) return false;
  return is_whole_coarray(object) || is_copied_wrongly(object->ts);
}

static gfc_expr *succeeded(gfc_expr *stat) {
  if (!stat) return gfc_get_logical_expr(4, &gfc_current_locus, true);
  gfc_expr *test =
      gfc_get_operator_expr(&gfc_current_locus, INTRINSIC_EQ, gfc_copy_expr(stat), integer(0, stat->ts.kind));
  test->ts = intrinsic_type(BT_LOGICAL, 4);
  return test;
}

void rewrite_allocation(Place &place) {
  gfc_code *statement = *place;
  gfc_expr *source = statement->expr3, *first = statement->ext.alloc.list->expr;
  refuse_polymorphic_get(first, source);
  bool assigns = must_assign(source, first);
  // The result of a get would not have the bounds of a whole component.
  if ((assigns && source->expr_type != EXPR_VARIABLE) || (fetched_object(source) && source->rank > 0)) {
    bool is_mold = source->mold;
    source->mold = false;
    use_copy(statement, statement->expr3)->next->expr3->mold = is_mold;
    return;
  }
  if (assigns) fix_subscripts(place, source);
  if (assigns && is_whole_coarray(first)) insert_after(statement, call_subroutine("sync_after_allocation", {}));
  for (gfc_alloc *item = statement->ext.alloc.list; item; item = item->next) {
    gfc_expr *object = item->expr;
    if (assigns) fix_subscripts(place, object, last_reference(object));
    gfc_code *fill = assigns ? new_statement(EXEC_ASSIGN, whole_of(object), gfc_copy_expr(source)) : nullptr;
    if (is_whole_coarray(object)) insert_after(statement, new_if(adopt(object), fill));
    else if (fill) insert_after(statement, new_if(succeeded(statement->expr1), fill));
  }
  if (assigns) source->mold = true;
}

void rewrite_deallocation(gfc_code *statement) {
  gfc_expr *stat = statement->expr1, *errmsg = statement->expr2;
  gfc_code *last = statement;
  for (gfc_alloc **link = &statement->ext.alloc.list; *link;) {
    gfc_expr *object = (*link)->expr;
    if (!is_whole_coarray(object)) {
      link = &(*link)->next;
      continue;
    }
    *link = (*link)->next;
    insert_after(last, call_subroutine("deallocate", with_status(variable_and_layout(object), stat, errmsg)));
    last = last->next;
  }
  // gfortran would leave the stat of an empty list undefined.
  if (statement->ext.alloc.list) return;
  replace_statement(statement,
                    stat ? new_statement(EXEC_ASSIGN, stat, integer(0, stat->ts.kind)) : new_statement(EXEC_NOP));
}

void rewrite_move_alloc(Place &place) {
  gfc_expr *to = (*place)->ext.actual->next->expr;
  if (!is_whole_coarray(to)) return;
  insert_after(*place, new_if(adopt(to), nullptr));
  insert_before(place, call_subroutine("destroy", variable_and_layout(to)));
}

void make_automatic(gfc_symbol *variable, gfc_expr *layout) {
  gfc_expr *whole = variable_of(variable);
  gfc_namespace *procedure = gfc_find_proc_namespace(variable->ns);
  bool recurs = procedure->proc_name && procedure->proc_name->attr.recursive;
  gfc_code *marker = call_subroutine("at_exit", {bare_address(whole), {layout}, {integer(recurs)}});
  variable->attr.save = SAVE_IMPLICIT;
  marker->next = variable->ns->code;
  variable->ns->code = marker;
}

/** gfortran would make the variable static, even in a recursive procedure, and take its descriptor for its data. */
void destroy_at_exit(gfc_symbol *variable) {
  symbol_attribute is = variable->attr;
  gfc_symbol *scope = variable->ns->proc_name;
  if (is.flavor != FL_VARIABLE || is.dummy || is.result || is.use_assoc || is.save || is.pointer || variable->assoc)
    return;
  if (!is.referenced || !scope || scope->attr.is_main_program || scope->attr.flavor == FL_MODULE) return;
  if (variable->ts.type == BT_CLASS && is.class_ok) is = CLASS_DATA(variable)->attr;
  if (!(is.codimension ? is.allocatable : holds_coarray(variable->ts))) return;
  make_automatic(variable, layout_of_variable(variable_of(variable)));
}

/** Turns `at_exit(&variable, layout, recurs); rest` into `variable = initial; try { rest } finally { destroy(…) }`. */
void mend_scope(tree statements) {
  for (tree_stmt_iterator at = tsi_start(statements); !tsi_end_p(at); tsi_next(&at)) {
    tree call = tsi_stmt(at), marker = TREE_CODE(call) == CALL_EXPR ? get_callee_fndecl(call) : NULL_TREE;
    if (!marker || name_of(marker) != PLUGIN_PREFIX + "at_exit") continue;
    tree address = tree_strip_nop_conversions(CALL_EXPR_ARG(call, 0)), variable = TREE_OPERAND(address, 0);
    tree initial = DECL_INITIAL(variable) ? DECL_INITIAL(variable) : build_zero_cst(TREE_TYPE(variable));
    DECL_INITIAL(variable) = NULL_TREE;
    TREE_STATIC(variable) =
        integer_zerop(CALL_EXPR_ARG(call, 2)) && !gfc_can_put_var_on_stack(DECL_SIZE_UNIT(variable));
    recompute_tree_invariant_for_addr_expr(address);
    tree rest = alloc_stmt_list();
    append_to_statement_list_force(build2(MODIFY_EXPR, void_type_node, variable, unshare_expr(initial)), &rest);
    tree_stmt_iterator next = at;
    for (tsi_next(&next); !tsi_end_p(next); tsi_delink(&next)) append_to_statement_list_force(tsi_stmt(next), &rest);
    tree type = build_varargs_function_type_list(void_type_node, NULL_TREE);
    tree destroy = build_fn_decl((PLUGIN_PREFIX + "destroy").c_str(), type);
    tree ending = build_call_expr_loc(EXPR_LOCATION(call), destroy, 2, address, CALL_EXPR_ARG(call, 1));
    *tsi_stmt_ptr(at) = build2(TRY_FINALLY_EXPR, void_type_node, rest, ending);
    return;
  }
}

}  // namespace coarray
