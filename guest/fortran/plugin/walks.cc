// A designator as nested calls of the library, one for each step: `a(i)[2]%b(:)` is, in short,
// `range(follow(component(element(on_image(at_array(a), 2), i))))`. The other side is in include/walk.h.
#include "syntax.h"

namespace coarray {

/** For a bound of a range that is left out, as in the library. */
static const long NO_BOUND = INT64_MIN;

static bool can_inline(gfc_expr *side) {
  if (!is_number(side->ts)) return false;
  if (side->expr_type != EXPR_VARIABLE) return true;
  for (gfc_ref *reference = side->ref; reference; reference = reference->next) {
    if (reference->type == REF_SUBSTRING) return false;
  }
  gfc_array_ref *selector = image_selector(side);
  return !(selector && selector->stat) && !gfc_has_vector_subscript(side);
}

bool will_inline(gfc_expr *side, gfc_expr *other) {
  static InliningBudget budget(16);
  return can_inline(side) && (!other || can_inline(other)) && budget.take(gfc_find_proc_namespace(gfc_current_ns));
}

struct Walker {
  gfc_expr *walk;
  bool is_inlined;
  /** Of the variable or component that the walk has come to. */
  gfc_typespec type;
  string name;
  /** Whether the next reference subscripts an array of a fixed shape. */
  bool has_fixed_shape = false;

  void step(const string &function, Arguments arguments = {}) {
    arguments.insert(arguments.begin(), {walk});
    walk = call_function(step_name(function, is_inlined), arguments);
  }

  static Argument bound(gfc_expr *given, long otherwise) { return {given ? wide(given) : integer(otherwise, 8)}; }

  void subscript(gfc_array_ref &array) {
    for (int k = 0; has_fixed_shape && k < array.as->rank; k++) {
      step("dimension", {{integer(k)}, {wide(array.as->lower[k])}, {wide(array.as->upper[k])}});
    }
    if (array.as->rank > 0 && (array.type == AR_FULL || array.dimen == 0)) {
      return step("whole", {{integer(array.as->rank)}, {integer(true)}});
    }
    for (int k = 0, axis = 0; k < array.dimen; k++) {
      Argument named = {text_constant(name), Argument::READ};
      if (array.dimen_type[k] == DIMEN_VECTOR) {
        step("vector", {{integer(k)}, {integer(axis++)}, {wide(array.start[k]), Argument::READ}, named});
      } else if (array.dimen_type[k] == DIMEN_RANGE) {
        step("range", {{integer(k)}, {integer(axis++)}, bound(array.start[k], NO_BOUND), bound(array.end[k], NO_BOUND),
                       bound(array.stride[k], 1), named});
      } else {
        step("element", {{integer(k)}, {wide(array.start[k])}, named});
      }
    }
  }

  void enter(gfc_component *component) {
    gfc_symbol *owner = type.u.derived;
    size_in_bytes(type);
    if (!component->backend_decl) component = gfc_find_component(owner, component->name, true, true, nullptr);
    long offset = offset_of(component), length = offset_of_length(owner, component);
    if (component->name[0] != '_') name = component->name;
    type = component->ts;
    step("component", {{integer(offset)}, {integer(size_in_bytes(type))}});
    const symbol_attribute &is = component->attr;
    has_fixed_shape = !is.allocatable && !is.pointer && !is.pdt_array && !is.pdt_string;
    if (has_fixed_shape || type.type == BT_CLASS) return;
    int rank = component->as ? component->as->rank : 0;
    long vtable_at = owner->attr.is_class && rank > 0 ? offset_of(component->next) - offset : 0;
    step("follow",
         {{integer(rank)}, {integer(length < 0 ? 0 : length - offset)}, {integer(vtable_at)}, {integer(is.pointer)}});
  }

  void follow(gfc_ref *reference) {
    if (reference->type == REF_ARRAY) {
      subscript(reference->u.ar);
    } else if (reference->type == REF_COMPONENT) {
      enter(reference->u.c.component);
    } else if (reference->type == REF_SUBSTRING) {
      step("substring", {bound(reference->u.ss.start, 1), bound(reference->u.ss.end, NO_BOUND), {integer(type.kind)}});
    } else if (reference->u.i == INQUIRY_RE || reference->u.i == INQUIRY_IM) {
      long size = size_in_bytes(type) / 2;
      step("component", {{integer(reference->u.i == INQUIRY_IM ? size : 0)}, {integer(size)}});
    }
  }

  /** The cosubscripts come last first, so that the library can fold them by Horner's rule. */
  void select_image(gfc_array_ref &selector, gfc_expr *coarray) {
    for (int k = selector.codimen - 1; k >= 0; k--) {
      auto cobound = [&](gfc_expr *declared, gfc_isym_id id, const char *enquiry) {
        if (declared && declared->expr_type == EXPR_CONSTANT) return wide(declared);
        return wide(call_intrinsic(id, enquiry, gfc_copy_expr(coarray), integer(k + 1), nullptr));
      };
      int axis = selector.as->rank + k;
      gfc_expr *lower = cobound(selector.as->lower[axis], GFC_ISYM_LCOBOUND, "lcobound");
      bool is_last = k == selector.codimen - 1;
      gfc_expr *upper = is_last ? integer(0, 8) : cobound(selector.as->upper[axis], GFC_ISYM_UCOBOUND, "ucobound");
      step("cosubscript", {{wide(selector.start[selector.dimen + k])}, {lower}, {upper}});
    }
    if (selector.stat) gfc_resolve_expr(selector.stat);
    if (selector.team) gfc_resolve_expr(selector.team);
    Argument kind = {integer(selector.stat ? selector.stat->ts.kind : 0)};
    step("on_image", {address_of(selector.team), address_of(selector.stat), kind});
  }

  gfc_expr *finish(const gfc_typespec &element) {
    bool is_derived = element.type == BT_DERIVED || element.type == BT_CLASS;
    gfc_expr *layout = has_allocations(element) ? layout_of_type(element) : integer(0);
    step("typed", {{integer(is_derived ? BT_DERIVED : element.type)}, {integer(element.kind)}, {layout}});
    return walk;
  }
};

/** For a string, this is the size of a character, and the length comes apart. */
static gfc_expr *element_size(gfc_expr *object) {
  return integer(object->ts.type == BT_CHARACTER ? object->ts.kind : size_in_bytes(object->ts));
}

static gfc_expr *dynamic_size(gfc_expr *data) {
  gfc_expr *size = gfc_copy_expr(data);
  gfc_ref **link = &size->ref;
  size->ts = data->symtree->n.sym->ts;
  for (; (*link)->next->next; link = &(*link)->next) {
    if ((*link)->type == REF_COMPONENT) size->ts = (*link)->u.c.component->ts;
  }
  *link = nullptr;
  size->rank = 0;
  gfc_add_vptr_component(size);
  gfc_add_size_component(size);
  return converted(size, intrinsic_type(BT_INTEGER, 4));
}

static Walker start_at(gfc_expr *object, gfc_expr *size, Argument passed, bool has_span, bool is_inlined) {
  Walker walker = {call_function(step_name("new_walk", is_inlined), {}), is_inlined, object->ts};
  Arguments arguments = with_object({{size}, {integer(object->ts.type == BT_CHARACTER)}}, passed);
  if (object->rank > 0) arguments.insert(arguments.begin(), {{integer(object->rank)}, {integer(has_span)}});
  walker.step(object->rank > 0 ? "at_array" : "at_scalar", arguments);
  return walker;
}

/** The walk starts at the whole of the array or coarray that `first` subscripts. */
static gfc_expr *walk_from(gfc_expr *designator, gfc_ref *first, bool is_inlined) {
  gfc_expr *whole = whole_before(designator, first);
  gfc_symbol *symbol = designator->symtree->n.sym;
  string name = symbol->name;
  bool is_polymorphic = false;
  for (gfc_ref *reference = designator->ref; reference != first; reference = reference->next) {
    if (reference->type != REF_COMPONENT) continue;
    is_polymorphic = is_class_data(reference);
    if (!is_polymorphic) name = reference->u.c.component->name;
  }
  gfc_expr *size = is_polymorphic && whole->rank > 0 ? dynamic_size(whole) : element_size(whole);
  Argument passed = {gfc_copy_expr(whole), whole->rank > 0 ? Argument::AS_POINTER : Argument::WRITTEN};
  Walker walker = start_at(whole, size, passed, gfc_expr_attr(whole).pointer || symbol->assoc, is_inlined);
  walker.name = name;
  // Old programs declare such a dummy with any last extent.
  array_type form = first->u.ar.as->type;
  bool is_open = symbol->attr.dummy && (form == AS_ASSUMED_SIZE || form == AS_EXPLICIT);
  if (gfc_array_ref *selector = image_selector(designator)) walker.select_image(*selector, whole);
  if (is_open && whole->rank > 0 && first->u.ar.as->corank > 0) walker.step("open_ended");
  for (gfc_ref *reference = first; reference; reference = reference->next) walker.follow(reference);
  return walker.finish(designator->ts.type == BT_CLASS ? CLASS_DATA(designator)->ts : designator->ts);
}

static gfc_expr *with_class_data(gfc_expr *designator) {
  gfc_expr *copy = gfc_copy_expr(designator);
  gfc_fix_class_refs(copy);
  return copy;
}

gfc_expr *walk_to(gfc_expr *designator, bool is_inlined) {
  designator = with_class_data(designator);
  return walk_from(designator, coarray_reference(designator), is_inlined);
}

gfc_expr *walk_to_local(gfc_expr *expression, bool is_written, bool is_inlined) {
  // gfortran would pass a copy of these, which shares its allocatable components and is not written back whole.
  bool is_scattered =
      has_part_of_section(expression) || (section_of(expression) && gfc_has_vector_subscript(expression));
  if (is_scattered && (is_written || has_allocations(expression->ts))) {
    expression = with_class_data(expression);
    return walk_from(expression, section_of(expression), is_inlined);
  }
  Argument passed = {gfc_copy_expr(expression), is_written ? Argument::WRITTEN : Argument::READ};
  Walker walker = start_at(expression, element_size(expression), passed, false, is_inlined);
  gfc_ref *section = section_of(expression);
  bool keeps_bounds = section && section->u.ar.type == AR_FULL && !section->next;
  if (expression->rank > 0) walker.step("whole", {{integer(expression->rank)}, {integer(keeps_bounds)}});
  return walker.finish(expression->ts);
}

}  // namespace coarray
