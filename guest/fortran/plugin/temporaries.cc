// Making statements, and the temporary variables that they need.
#include "syntax.h"

namespace coarray {

gfc_code *new_statement(gfc_exec_op operation, locus where) {
  gfc_code *statement = gfc_get_code(operation);
  statement->loc = where;
  return statement;
}

void insert_after(gfc_code *statement, gfc_code *inserted) {
  inserted->next = statement->next;
  statement->next = inserted;
}

static gfc_code *new_assignment(gfc_expr *target, gfc_expr *source, locus where) {
  gfc_code *statement = new_statement(EXEC_ASSIGN, where);
  statement->expr1 = target;
  statement->expr2 = source;
  return statement;
}

gfc_expr *fetch(gfc_expr *coindexed) {
  gfc_expr *call =
      gfc_build_intrinsic_call(gfc_current_ns, GFC_ISYM_CAF_GET, "caf_get", coindexed->where, 1, coindexed);
  call->ts = coindexed->ts;
  call->rank = coindexed->rank;
  call->shape = gfc_copy_shape(coindexed->shape, coindexed->rank);
  return call;
}

/** An allocatable variable of a BLOCK, so that it takes the shape and the length of what is assigned to it. */
static gfc_symbol *declare_temporary(gfc_namespace *block, gfc_expr *like) {
  if (!flag_realloc_lhs) gfc_fatal_error("the statement at %L needs %<-frealloc-lhs%>", &like->where);
  gfc_symtree *entry;
  gfc_get_sym_tree("_copy", block, &entry, false);
  gfc_symbol *symbol = entry->n.sym;
  symbol->ts = like->ts;
  symbol->declared_at = like->where;
  symbol->attr.flavor = FL_VARIABLE;
  symbol->attr.referenced = symbol->attr.allocatable = 1;
  if (like->ts.type == BT_CHARACTER) {
    symbol->ts.u.cl = gfc_new_charlen(block, nullptr);
    symbol->ts.deferred = true;
  }
  if (like->rank > 0) {
    symbol->attr.dimension = 1;
    symbol->as = gfc_get_array_spec();
    symbol->as->type = AS_DEFERRED;
    symbol->as->rank = like->rank;
  }
  gfc_commit_symbol(symbol);
  return symbol;
}

/** Turns the statement into a BLOCK that assigns `source` to a temporary, and then does what the statement did. */
static gfc_symbol *enclose(gfc_code *statement, gfc_expr *source) {
  gfc_namespace *block = gfc_build_block_ns(gfc_current_ns);
  gfc_symbol *copy = declare_temporary(block, source);
  gfc_code *inner = new_statement(EXEC_BLOCK, statement->loc);
  std::swap(*inner, *statement);
  std::swap(inner->next, statement->next);
  std::swap(inner->here, statement->here);
  statement->ext.block.ns = block;
  block->code = new_assignment(gfc_lval_expr_from_sym(copy), source, statement->loc);
  block->code->next = inner;
  return copy;
}

void pass_copy(gfc_code *call, gfc_actual_arglist *argument, bool copy_back) {
  gfc_expr *original = argument->expr;
  gfc_symbol *copy = enclose(call, image_selector(original) ? fetch(original) : original);
  argument->expr = gfc_lval_expr_from_sym(copy);
  if (!copy_back) return;
  insert_after(copy->ns->code->next, new_assignment(gfc_copy_expr(original), gfc_lval_expr_from_sym(copy), call->loc));
}

void copy_beforehand(gfc_code *statement, gfc_expr *expression) {
  *expression = *gfc_lval_expr_from_sym(enclose(statement, gfc_copy_expr(expression)));
}

/** Cuts off the reference to a substring or a complex part, if there is one. */
static gfc_ref *cut_part(gfc_expr *designator) {
  gfc_typespec whole = designator->symtree->n.sym->ts;
  gfc_ref **link = &designator->ref;
  for (; *link && (*link)->type != REF_SUBSTRING && (*link)->type != REF_INQUIRY; link = &(*link)->next) {
    if ((*link)->type == REF_COMPONENT) whole = (*link)->u.c.component->ts;
  }
  if (*link) designator->ts = whole;
  gfc_ref *part = *link;
  *link = nullptr;
  return part;
}

/** The same object on this image, which has the same shape. */
static gfc_expr *local_twin(gfc_expr *coindexed) {
  gfc_expr *twin = gfc_copy_expr(coindexed);
  gfc_array_ref *selector = image_selector(twin);
  for (int k = 0; k < selector->codimen; k++) selector->dimen_type[selector->dimen + k] = DIMEN_THIS_IMAGE;
  selector->stat = selector->team = nullptr;
  return twin;
}

/** `copy(:, :) = coindexed` as a CAF_SEND, which alone takes a vector subscript, and only if it need not allocate. */
static gfc_code *new_get(gfc_symbol *copy, gfc_expr *coindexed, locus where) {
  gfc_expr *section = gfc_lval_expr_from_sym(copy);
  gfc_array_ref &subscripts = section->ref->u.ar;
  subscripts.type = AR_SECTION;
  for (int k = 0; k < section->rank; k++) subscripts.dimen_type[k] = DIMEN_RANGE;
  // Otherwise gfortran sees that this is the whole array.
  subscripts.start[0] = gfc_get_parentheses(gfc_get_int_expr(gfc_default_integer_kind, &where, 1));
  gfc_code *get = new_statement(EXEC_CALL, where);
  get->resolved_isym = gfc_intrinsic_subroutine_by_id(GFC_ISYM_CAF_SEND);
  get->resolved_sym = gfc_get_intrinsic_sub_symbol(get->resolved_isym->name);
  get->ext.actual = gfc_get_actual_arglist();
  get->ext.actual->expr = section;
  get->ext.actual->next = gfc_get_actual_arglist();
  get->ext.actual->next->expr = coindexed;
  return get;
}

void get_beforehand(gfc_code *statement, gfc_expr *fetching) {
  gfc_expr *coindexed = fetched_object(fetching);
  gfc_typespec type = coindexed->ts;
  gfc_ref *part = cut_part(coindexed);
  bool gathers = gfc_has_vector_subscript(coindexed) && !goes_by_chain(coindexed);
  gfc_symbol *copy = enclose(statement, gathers ? local_twin(coindexed) : fetch(coindexed));
  if (gathers) insert_after(copy->ns->code, new_get(copy, coindexed, statement->loc));
  gfc_expr *use = gfc_lval_expr_from_sym(copy);
  if (part) {
    (use->ref ? use->ref->next : use->ref) = part;
    use->ts = type;
  }
  // In place, since the statement that points at it has moved.
  *fetching = *gfc_get_parentheses(use);
}

}  // namespace coarray
