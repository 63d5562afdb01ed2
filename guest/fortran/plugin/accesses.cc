// Gets, puts, atomics and collectives. gfortran lowers many forms of these wrongly, and loses what a library would need
// to put that right. So it keeps only the access to one plain number, and all others become calls with walks.
#include "syntax.h"

namespace coarray {

static gfc_expr *fetch(gfc_expr *coindexed) {
  gfc_expr *call =
      gfc_build_intrinsic_call(gfc_current_ns, GFC_ISYM_CAF_GET, "caf_get", coindexed->where, 1, coindexed);
  call->ts = coindexed->ts;
  call->rank = coindexed->rank;
  call->shape = gfc_copy_shape(coindexed->shape, coindexed->rank);
  return call;
}

/** The coindexed object that is all of the right side of an assignment, but for a conversion; or null. */
static gfc_expr *assigned_object(gfc_expr *source) {
  bool converts = intrinsic_of(source) == GFC_ISYM_CONVERSION;
  gfc_expr *object = fetched_object(converts ? source->value.function.actual->expr : source);
  return object && image_selector(object) ? object : nullptr;
}

static gfc_expr *walk_to_source(gfc_expr *source) {
  return image_selector(source) ? walk_to(source) : walk_to_local(source, false);
}

/** One side is coindexed, or both, or neither. */
static gfc_code *call_assign(gfc_expr *target, gfc_expr *source) {
  bool is_put = image_selector(target), is_get = image_selector(source);
  bool is_alike = target->ts.type == source->ts.type && target->ts.kind == source->ts.kind;
  if (is_put == is_get || !is_alike || !is_number(target->ts) || target->rank != source->rank) {
    gfc_expr *to = is_put ? walk_to(target) : walk_to_local(target, true);
    return call_subroutine("assign", {{to}, {walk_to_source(source)}});
  }
  bool inlines = will_inline(target, source);
  gfc_expr *to = is_put ? walk_to(target, inlines) : walk_to_local(target, true, inlines);
  gfc_expr *from = is_get ? walk_to(source, inlines) : walk_to_local(source, false, inlines);
  Arguments arguments = {{to}, {from}, {integer(target->rank)}, {integer(is_put)}};
  return call_subroutine(step_name("assign_numbers", inlines), arguments);
}

static void rewrite_put(gfc_code *statement, gfc_expr *target, gfc_expr *&source, bool in_forall) {
  if (is_plain(target) && !in_forall) {
    // gfortran would strip a bare conversion, and leave it to the library.
    source = converted(image_selector(source) ? fetch(source) : source, target->ts);
    if (intrinsic_of(source) != GFC_ISYM_NONE) source = gfc_get_parentheses(source);
    return;
  }
  if (!in_forall) return replace_statement(statement, call_assign(target, source));
  replace_statement(statement, call_subroutine("assign_later", {{walk_to(target)}, {walk_to_source(source)}}));
  // FORALL evaluates all right sides before it assigns any. Each of its statements is a loop of its own.
  insert_after(statement, call_subroutine("assign_now", {}));
  statement->op = statement->next->op = EXEC_ASSIGN_CALL;
}

void rewrite_send(gfc_code *statement, bool in_forall) {
  gfc_expr *target = statement->ext.actual->expr, *&source = statement->ext.actual->next->expr;
  bool has_defined_part = target->ts.type == BT_DERIVED && target->ts.u.derived->attr.defined_assign_comp;
  if (has_defined_part && (image_selector(target) || in_forall)) {
    refuse_at(target, "a put that needs the defined assignment of a component", "assign the components one by one");
  }
  if (image_selector(target)) return rewrite_put(statement, target, source, in_forall);
  replace_statement(statement, new_statement(EXEC_ASSIGN, target, image_selector(source) ? fetch(source) : source));
  // This adds any conversion.
  gfc_check_assign(target, statement->expr2, true);
  if (!has_defined_part) return;
  // gfortran calls the components' assignments only for a local right side, when it resolves the statement.
  gfc_code *get = use_copy(statement, statement->expr2);
  gfc_namespace *scope = statement->ext.block.ns;
  scope->code = get->next;
  gfc_resolve(scope);
  get->next = scope->code;
  scope->code = get;
}

/** The library gets straight into the variable, and also makes the local copies that gfortran would get wrong. */
void rewrite_assignment(gfc_code *assignment) {
  gfc_expr *target = assignment->expr1, *local = assignment->expr2, *source = assigned_object(local);
  refuse_polymorphic_get(target, local);
  if (source ? is_plain(source) : local->expr_type != EXPR_VARIABLE || !is_copied_wrongly(local->ts)) return;
  if (target->ts.type == BT_CLASS || holds_coarray(target->ts)) return;
  if (!source) source = local;
  // From version 13 on, gfortran finalises the variable of an assignment.
  if (GCCPLUGIN_VERSION_MAJOR >= 13 && target->ts.type == BT_DERIVED && gfc_is_finalizable(target->ts.u.derived, 0))
    return;
  if (!is_reallocatable(target) || !flag_realloc_lhs || source->rank != target->rank) {
    if (target->ts.deferred && is_reallocatable(target)) return;
    return replace_statement(assignment, call_assign(target, source));
  }
  bool is_string = target->ts.type == BT_CHARACTER;
  Arguments arguments = {{walk_to_source(source)},
                         {integer(target->ts.type)},
                         {integer(target->ts.kind)},
                         {integer(is_string ? target->ts.kind : size_in_bytes(target->ts))},
                         {integer(target->ts.deferred)}};
  Argument variable = {gfc_copy_expr(target), Argument::AS_ALLOCATABLE};
  replace_statement(assignment, call_subroutine("assign_allocating", with_object(arguments, variable)));
}

/** The `_copy` of a type's table, by which gfortran copies every polymorphic object, is this one statement. */
void rewrite_copier(gfc_code *statement) {
  gfc_symbol *procedure = gfc_current_ns->proc_name;
  if (!procedure || !startswith(procedure->name, "__copy_") || !is_copied_wrongly(statement->expr1->ts)) return;
  Arguments arguments = {
      address_of(statement->expr1), address_of(statement->expr2), {layout_of_type(statement->expr1->ts)}};
  replace_statement(statement, call_subroutine("copy_object", arguments));
}

void refuse_polymorphic_get(gfc_expr *target, gfc_expr *source) {
  gfc_expr *object = fetched_object(source);
  if (target->ts.type != BT_CLASS || !object || object->ts.type != BT_CLASS) return;
  refuse_at(source, "a get of a polymorphic object with its dynamic type", "get it within SELECT TYPE");
}

void refuse_within(gfc_expr *fetch) {
  refuse_at(fetch, "this coindexed object within a constructor or an intrinsic", "assign it to a variable first");
}

void refuse_wrong_copies(gfc_expr *&expression) {
  bool builds = expression->expr_type == EXPR_ARRAY || expression->expr_type == EXPR_STRUCTURE ||
                (intrinsic_of(expression) != GFC_ISYM_NONE && !fetched_object(expression));
  if (!builds || !is_copied_wrongly(expression->ts)) return;
  auto refuse_fetch = [](gfc_expr **at, int *, void *) {
    if (fetched_object(*at) && is_copied_wrongly((*at)->ts)) refuse_within(*at);
    return 0;
  };
  gfc_expr_walker(&expression, refuse_fetch, nullptr);
}

string for_number(const string &name, const gfc_typespec &type) {
  const char *family = type.type == BT_REAL ? "_real_" : type.type == BT_COMPLEX ? "_complex_" : "_integer_";
  return name + family + to_string(type.kind);
}

gfc_expr *get_value(gfc_expr *coindexed, gfc_expr *loan) {
  gfc_typespec type = coindexed->ts.type == BT_CLASS ? CLASS_DATA(coindexed)->ts : coindexed->ts;
  gfc_ref *last = last_reference(coindexed);
  if (last->type == REF_INQUIRY && last->u.i == INQUIRY_LEN) {
    return converted(call_function("length", {{walk_to(coindexed)}}), type);
  }
  if (!loan && coindexed->rank == 0 && is_number(type)) {
    bool inlines = will_inline(coindexed);
    return call_function(step_name(for_number("get", type), inlines), {{walk_to(coindexed, inlines)}}, {type});
  }
  Arguments arguments = {{walk_to(coindexed)}, address_of(loan)};
  string name = coindexed->rank > 0 ? "get_array" : "get_scalar";
  if (type.type == BT_CHARACTER) {
    // A function's result of a fixed length is given that length, and one of a deferred length must set it.
    bool is_fixed = !type.deferred && type.u.cl && type.u.cl->length && type.u.cl->length->expr_type == EXPR_CONSTANT;
    type.deferred = !is_fixed || last->type == REF_SUBSTRING;
    arguments.push_back({integer(type.deferred)});
    name += "_string";
  }
  gfc_expr *value =
      call_function(name, arguments, {type, coindexed->rank, loan ? Result::POINTER : Result::ALLOCATABLE});
  value->shape = gfc_copy_shape(coindexed->shape, coindexed->rank);
  return value;
}

void rewrite_fetch(gfc_expr *&expression) {
  gfc_expr *object = fetched_object(expression);
  if (object && image_selector(object) && !is_plain(object)) expression = get_value(object);
}

/** The operators are those of coarray.h. */
void rewrite_atomic(gfc_code *statement) {
  enum { LOAD, EXCHANGE, ADD, AND, OR, XOR, COMPARE_EXCHANGE };
  struct Form {
    int operation;
    /** The positions of the arguments, or -1. STAT is the last. */
    int atom, value, old, compare;
  };
  static const std::map<gfc_isym_id, Form> forms = {
      {GFC_ISYM_ATOMIC_REF, {LOAD, 1, -1, 0, -1}},     {GFC_ISYM_ATOMIC_DEF, {EXCHANGE, 0, 1, -1, -1}},
      {GFC_ISYM_ATOMIC_ADD, {ADD, 0, 1, -1, -1}},      {GFC_ISYM_ATOMIC_FETCH_ADD, {ADD, 0, 1, 2, -1}},
      {GFC_ISYM_ATOMIC_AND, {AND, 0, 1, -1, -1}},      {GFC_ISYM_ATOMIC_FETCH_AND, {AND, 0, 1, 2, -1}},
      {GFC_ISYM_ATOMIC_OR, {OR, 0, 1, -1, -1}},        {GFC_ISYM_ATOMIC_FETCH_OR, {OR, 0, 1, 2, -1}},
      {GFC_ISYM_ATOMIC_XOR, {XOR, 0, 1, -1, -1}},      {GFC_ISYM_ATOMIC_FETCH_XOR, {XOR, 0, 1, 2, -1}},
      {GFC_ISYM_ATOMIC_CAS, {COMPARE_EXCHANGE, 0, 3, 1, 2}},
  };
  const Form &form = forms.at(statement->resolved_isym->id);
  std::vector<gfc_expr *> given;
  for (gfc_actual_arglist *actual = statement->ext.actual; actual; actual = actual->next) given.push_back(actual->expr);
  gfc_expr *atom = fetched_object(given[form.atom]) ? fetched_object(given[form.atom]) : given[form.atom];
  auto operand = [&](int at) { return Argument{at < 0 ? integer(0) : converted(given[at], atom->ts)}; };
  gfc_expr *old = form.old < 0 ? nullptr : given[form.old];
  gfc_expr *stat = given.back();
  bool inlines = will_inline(atom);
  Arguments arguments = {{walk_to(atom, inlines)}, {integer(form.operation)},
                         operand(form.value),      operand(form.compare),
                         address_of(old),          {integer(old ? old->ts.kind : 0)},
                         address_of(stat),         {integer(stat ? stat->ts.kind : 0)}};
  replace_statement(statement, call_subroutine(step_name("atomic", inlines), arguments));
}

void rewrite_collective(Place &place) {
  gfc_code *statement = *place;
  gfc_actual_arglist *first = statement->ext.actual;
  gfc_expr *data = first->expr;
  if (statement->resolved_isym->id == GFC_ISYM_CO_BROADCAST && has_allocations(data->ts)) {
    if (holds_coarray(data->ts))
      refuse_at(data, "a broadcast of a type that holds a coarray", "broadcast its components");
    gfc_actual_arglist *source = first->next, *stat = source->next;
    Arguments arguments =
        with_status({{wide(source->expr)}, {walk_to_local(data, true)}}, stat->expr, stat->next->expr);
    return replace_statement(statement, call_subroutine("broadcast", arguments));
  }
  // The descriptor of `a(:)%b` would start at `a`, and that of `s(1:2)` have all of `s`.
  gfc_ref *last = last_reference(data);
  if (!has_part_of_section(data) && !(last && last->type == REF_SUBSTRING)) return;
  fix_subscripts(place, data);
  gfc_code *copy_in = use_copy(statement, first->expr);
  insert_after(copy_in->next, new_statement(EXEC_ASSIGN, gfc_copy_expr(data), gfc_copy_expr(copy_in->expr1)));
}

}  // namespace coarray
