// Actual arguments that gfortran would pass as copies, where a copy will not do.
#include "syntax.h"

namespace coarray {

/** The arguments of one call of a procedure of the program's, each with its dummy if the interface is known. */
struct Call {
  gfc_symbol *interface = nullptr;
  gfc_actual_arglist *actual = nullptr;

  Call(gfc_expr *function) {
    if (function->expr_type != EXPR_FUNCTION || function->value.function.isym) return;
    gfc_symbol *procedure = function->value.function.esym;
    set(gfc_get_proc_ptr_comp(function), procedure ? procedure : function->symtree->n.sym);
    actual = function->value.function.actual;
  }

  Call(gfc_code *statement) {
    bool calls = statement->op == EXEC_CALL || statement->op == EXEC_ASSIGN_CALL || statement->op == EXEC_CALL_PPC;
    if (!calls || statement->resolved_isym) return;
    set(statement->expr1 ? gfc_get_proc_ptr_comp(statement->expr1) : nullptr, statement->resolved_sym);
    actual = statement->ext.actual;
  }

  void set(gfc_component *pointer, gfc_symbol *procedure) { interface = pointer ? pointer->ts.interface : procedure; }

  template <typename Visit> void each_argument(Visit visit) {
    if (interface && startswith(interface->name, PLUGIN_PREFIX.c_str())) return;
    gfc_formal_arglist *formal = interface ? gfc_sym_get_dummy_args(interface) : nullptr;
    for (gfc_actual_arglist *at = actual; at; at = at->next, formal = formal ? formal->next : nullptr) {
      if (at->expr) visit(at->expr, formal ? formal->sym : nullptr);
    }
  }
};

bool can_be_lent(gfc_expr *coindexed) {
  return image_selector(coindexed) && !has_allocations(coindexed->ts) && !gfc_has_vector_subscript(coindexed);
}

static void refuse_definition(gfc_expr *actual, sym_intent intent) {
  if (!fetched_object(actual) || (intent != INTENT_OUT && intent != INTENT_INOUT)) return;
  refuse_at(actual, "this definition of a coindexed object", "define a local variable, and assign that");
}

void refuse_definitions(gfc_code *statement) {
  Call(statement).each_argument([&](gfc_expr *actual, gfc_symbol *dummy) {
    if (dummy) refuse_definition(actual, dummy->attr.intent);
  });
  gfc_intrinsic_arg *formal =
      statement->op == EXEC_CALL && statement->resolved_isym ? statement->resolved_isym->formal : nullptr;
  for (gfc_actual_arglist *actual = statement->ext.actual; formal && actual;
       actual = actual->next, formal = formal->next) {
    if (strcmp(formal->name, "atom") != 0) refuse_definition(actual->expr, formal->intent);
  }
}

/** A procedure may define a coindexed argument. It is lent a copy, and the library puts back what has changed. */
struct Lender {
  /** A variable whose address tells these loans from those of other statements, and of other levels of a recursion. */
  gfc_symbol *key = nullptr;
  /** Where a statement can go that names the copy of an array; or null. */
  Place *place = nullptr;

  void lend_object(gfc_expr *&actual, bool may_be_defined, bool must_last = false) {
    gfc_expr *object = fetched_object(actual);
    if (!object || !image_selector(object)) return;
    // gfortran does not always free the components of an array that a function returns. The end of a loan does.
    bool would_leak = object->rank > 0 && has_allocations(object->ts);
    if (!would_leak && !must_last && !(may_be_defined && can_be_lent(object))) return;
    if (!key) key = declare_temporary(intrinsic_type(BT_INTEGER, 4), 0);
    actual = get_value(object, variable_of(key));
    if (!place || actual->rank == 0) return;
    // READ and elemental procedures would get copies of the elements of a function's result.
    gfc_symbol *copy = declare_temporary(actual->ts, actual->rank);
    copy->attr.pointer = 1;
    insert_before(*place, new_statement(EXEC_POINTER_ASSIGN, variable_of(copy), actual));
    rewrite_expressions(actual);
    actual = variable_of(copy);
  }

  void lend(Call call) {
    call.each_argument([&](gfc_expr *&actual, gfc_symbol *dummy) {
      if (!place && dummy && !dummy->as && actual->rank > 0) refuse_definition(actual, dummy->attr.intent);
      lend_object(actual, !dummy || (dummy->attr.intent != INTENT_IN && !dummy->attr.value));
    });
  }

  /** gfortran never frees a function's string in a structure constructor, or its components in an array constructor. */
  void lend_parts(gfc_expr *built) {
    bool is_array = built->expr_type == EXPR_ARRAY;
    if ((!is_array && built->expr_type != EXPR_STRUCTURE) || is_copied_wrongly(built->ts)) return;
    if (GCCPLUGIN_VERSION_MAJOR >= 13 && fetched_string_in(built)) refuse_within(*fetched_string_in(built));
    for (gfc_constructor *at = gfc_constructor_first(built->value.constructor); at; at = gfc_constructor_next(at)) {
      if (!at->expr) continue;
      bool is_string = at->expr->ts.type == BT_CHARACTER && at->expr->rank == 0;
      if (is_array ? has_allocations(built->ts) : is_string) lend_object(at->expr, false, true);
    }
  }

  static int visit(gfc_expr **at, int *, void *data) {
    Lender *lender = static_cast<Lender *>(data);
    lender->lend(*at);
    for (gfc_expr **argument : shared_arguments(*at)) {
      if (!is_copied_wrongly((*at)->ts)) lender->lend_object(*argument, false, true);
    }
    lender->lend_parts(*at);
    return 0;
  }
};

/** The loans end once the number is known, so that this serves in a condition too. */
static void lend_within_number(gfc_expr *&expression) {
  bool is_computed = expression->expr_type == EXPR_OP || expression->expr_type == EXPR_FUNCTION;
  if (!is_computed || expression->rank > 0 || !is_number(expression->ts) || gfc_expr_attr(expression).pointer) return;
  Lender lender;
  gfc_expr_walker(&expression, Lender::visit, &lender);
  if (!lender.key) return;
  Arguments arguments = {{gfc_get_parentheses(expression)}, address_of(variable_of(lender.key))};
  expression = call_function(for_number("return_loans", expression->ts), arguments, {expression->ts});
}

void lend_within_statement(Place &place, bool is_input) {
  gfc_code *statement = *place;
  auto in_numbers = [](gfc_expr **at, int *, void *) {
    lend_within_number(*at);
    return 0;
  };
  Lender lender;
  lender.place = &place;
  lender.lend(statement);
  if (is_input) lender.lend_object(statement->expr1, true);
  lender.place = nullptr;
  visit_expressions(statement, in_numbers, nullptr);
  visit_expressions(statement, Lender::visit, &lender);
  if (!lender.key) return;
  for (gfc_actual_arglist *actual = Call(statement).actual; actual; actual = actual->next) {
    if (actual->label)
      refuse_at(variable_of(lender.key), "a coindexed argument beside an alternate return", "pass a copy");
  }
  insert_after(statement, call_subroutine("return_loans", {address_of(variable_of(lender.key))}));
}

static bool is_coarray_dummy(gfc_symbol *dummy) {
  return dummy && dummy->ts.type != BT_CLASS && dummy->attr.codimension;
}

/** Passes `a(:)%b` to a coarray dummy by a descriptor that the library fills, since a copy would be no coarray. */
static void pass_parts(Call call, Place &place) {
  call.each_argument([&](gfc_expr *&actual, gfc_symbol *dummy) {
    if (!is_coarray_dummy(dummy) || dummy->as->type != AS_ASSUMED_SHAPE || !coarray_reference(actual)) return;
    if (!has_part_of_section(actual) && actual->symtree->n.sym->ts.type != BT_CLASS) return;
    gfc_symbol *view = declare_temporary(actual->ts.type == BT_CLASS ? dummy->ts : actual->ts, actual->rank);
    view->attr.allocatable = view->attr.codimension = view->attr.target = view->as->corank = 1;
    view->as->cotype = AS_DEFERRED;
    if (view->ts.deferred) refuse_at(actual, "this string as a coarray argument", "give it a constant length");
    gfc_expr *walk = walk_to(actual);
    rewrite_expressions(walk);
    actual = variable_of(view);
    actual->ref->u.ar.codimen = 1;
    actual->ref->u.ar.dimen_type[actual->rank] = DIMEN_THIS_IMAGE;
    insert_before(place, call_subroutine("view", {address_of(actual), {walk}, {integer(size_in_bytes(view->ts))}}));
    make_automatic(view, integer(0));
  });
}

void pass_parts_of_coarrays(Place &place) {
  auto in_functions = [](gfc_expr **at, int *, void *place) {
    pass_parts(*at, *static_cast<Place *>(place));
    return 0;
  };
  pass_parts(*place, place);
  visit_expressions(*place, in_functions, &place);
}

}  // namespace coarray
