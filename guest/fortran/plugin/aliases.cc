// The allocatable components of a coarray are plain `malloc` memory, which other images can reach. gfortran has a
// second lowering for statements that allocate, free or copy them, which is wrong in many ways. So such a statement
// is made to reach the coarray through a pointer, and gets the ordinary one.
#include "syntax.h"

namespace coarray {

static bool lies_in_coarray(gfc_expr *variable) { return coarray_reference(variable) && !image_selector(variable); }

static bool is_component_of_coarray(gfc_expr *variable) {
  return lies_in_coarray(variable) && coarray_reference(variable)->next;
}

static std::vector<gfc_component *> components_before_coarray(gfc_expr *variable) {
  std::vector<gfc_component *> path;
  for (gfc_ref *reference = variable->ref; reference->type == REF_COMPONENT; reference = reference->next) {
    if (!is_class_data(reference)) path.push_back(reference->u.c.component);
  }
  return path;
}

static bool has_class_elements(gfc_expr *whole) {
  gfc_ref *reference = whole->ref;
  while (reference->next && reference->next->next) reference = reference->next;
  return is_class_data(reference);
}

struct Alias {
  gfc_expr *coarray;
  gfc_symbol *pointer;

  Alias(Place &place, gfc_expr *variable) : coarray(whole_before(variable, coarray_reference(variable))) {
    pointer = declare_temporary(coarray->ts, coarray->rank);
    pointer->attr.pointer = 1;
    // This tells gfortran not to step by the pointer's span, which it would do in the arrays within the elements too.
    pointer->attr.select_type_temporary = !has_class_elements(coarray);
    insert_before(place, new_statement(EXEC_POINTER_ASSIGN, variable_of(pointer), gfc_copy_expr(coarray)));
  }

  bool covers(gfc_expr *variable) {
    if (!lies_in_coarray(variable) || variable->symtree->n.sym != coarray->symtree->n.sym) return false;
    return components_before_coarray(variable) == components_before_coarray(coarray);
  }

  void redirect(gfc_expr *variable) {
    gfc_ref *subscripts = coarray_reference(variable);
    subscripts->u.ar.codimen = 0;
    subscripts->u.ar.as = pointer->as;
    variable->symtree = variable_of(pointer)->symtree;
    variable->ref = coarray->rank > 0 ? subscripts : subscripts->next;
  }

  /** gfortran finds overlap between the sides of an assignment by their symbols. A function's result never overlaps. */
  static int visit(gfc_expr **at, int *descend, void *data) {
    Alias *alias = static_cast<Alias *>(data);
    gfc_expr *expression = *at;
    if (expression->expr_type == EXPR_FUNCTION) {
      gfc_intrinsic_sym *intrinsic = expression->value.function.isym;
      gfc_symbol *function = expression->value.function.esym;
      bool is_transposed = intrinsic_of(expression) == GFC_ISYM_TRANSPOSE;
      *descend = is_transposed || (intrinsic ? intrinsic->elemental : function && function->attr.elemental);
    }
    if (expression->ts.type != BT_CLASS && alias->covers(expression)) alias->redirect(expression);
    return 0;
  }
};

static void hide(Place &place, gfc_expr *variable) {
  if (is_component_of_coarray(variable)) Alias(place, variable).redirect(variable);
}

/** gfortran takes this for an assignment between images. */
static bool looks_remote(gfc_expr *target, gfc_expr *source) {
  bool components[2];
  symbol_attribute left = gfc_caf_attr(target, false, &components[0]);
  symbol_attribute right = gfc_caf_attr(source, false, &components[1]);
  if (!left.codimension || !right.codimension) return false;
  return (left.allocatable && components[0]) || (right.allocatable && components[1]);
}

static void hide_in_assignment(Place &place, gfc_code *statement) {
  gfc_expr *target = statement->expr1, *&source = statement->expr2;
  bool is_masked = statement != *place;
  if (!lies_in_coarray(target)) return;
  if (!has_allocations(target->ts) && (is_masked || !is_reallocatable(target))) {
    // Parentheses cost no copy.
    if (source->expr_type == EXPR_VARIABLE && looks_remote(target, source)) source = gfc_get_parentheses(source);
    return;
  }
  Alias alias(place, target);
  alias.redirect(target);
  gfc_expr_walker(&source, Alias::visit, &alias);
}

/** An array that ASSOCIATE names within a coarray is made plain. gfortran 12 would crash, and 13 lose its span. */
static void hide_associations(gfc_code *block) {
  auto make_local = [](gfc_expr **at, int *, void *name) {
    if ((*at)->expr_type != EXPR_VARIABLE || (*at)->symtree->n.sym != name || !(*at)->ref) return 0;
    if (gfc_is_coindexed(*at)) refuse_at(*at, "this associate name with cosubscripts", "name the coarray itself");
    (*at)->ref->u.ar.codimen = 0;
    return 0;
  };
  for (gfc_association_list *association = block->ext.block.assoc; association; association = association->next) {
    gfc_symbol *name = association->st->n.sym;
    if (!name->attr.codimension || !name->attr.dimension || name->attr.select_type_temporary) continue;
    gfc_code_walker(&block->ext.block.ns->code, gfc_dummy_code_callback, make_local, name);
    name->attr.codimension = name->as->corank = 0;
  }
}

/** Within FORALL or WHERE, `place` is that of the outermost such construct, and the statement is apart from it. */
void hide_coarrays(Place &place, gfc_code *statement) {
  if (statement->op == EXEC_ASSIGN) hide_in_assignment(place, statement);
  if (statement->op == EXEC_BLOCK) hide_associations(statement);
  if (statement->op == EXEC_POINTER_ASSIGN) hide(place, statement->expr1);
  if (statement->op != EXEC_ALLOCATE && statement->op != EXEC_DEALLOCATE) return;
  for (gfc_alloc *object = statement->ext.alloc.list; object; object = object->next) hide(place, object->expr);
}

}  // namespace coarray
