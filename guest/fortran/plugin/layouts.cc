// Where the components of derived types lie. The library copies and frees whole objects by the tables that are printed
// here, whose form is in include/layout.h.
#include "syntax.h"

namespace coarray {

/** The initialiser of each `struct layout`, and the C that these refer to. */
static Strings layouts;
static string layout_parts;

static bool is_record(const gfc_typespec &type) {
  return type.type == BT_DERIVED && !type.u.derived->attr.unlimited_polymorphic;
}

long size_in_bytes(gfc_typespec type) {
  if (type.type != BT_CHARACTER) return MAX(size_of(gfc_typenode_for_spec(&type)), 0);
  gfc_expr *length = type.u.cl && !type.deferred ? type.u.cl->length : nullptr;
  return type.kind * (length && length->expr_type == EXPR_CONSTANT ? MAX(mpz_get_si(length->value.integer), 0) : 1);
}

long offset_of(gfc_component *component) { return int_byte_position(component->backend_decl); }

static gfc_component *component_named(gfc_symbol *type, const string &name) {
  gfc_component *component = type->components;
  while (component && component->name != name) component = component->next;
  return component;
}

long offset_of_length(gfc_symbol *type, gfc_component *component) {
  for (; type; type = gfc_get_derived_super_type(type)) {
    gfc_component *length = component_named(type, string("_") + component->name + "_length");
    if (length) return offset_of(length);
  }
  return -1;
}

static bool is_allocated_part(gfc_component *component) {
  if (component->attr.proc_pointer) return false;
  if (component->ts.type == BT_CLASS) return CLASS_DATA(component)->attr.allocatable;
  return component->attr.allocatable || component->attr.pdt_array || component->attr.pdt_string;
}

static bool is_inline_record(gfc_component *component) {
  return is_record(component->ts) && !component->attr.pointer && !component->attr.proc_pointer &&
         !is_allocated_part(component);
}

static bool has_final(gfc_symbol *type) { return type->f2k_derived && type->f2k_derived->finalizers; }

/** Whether the test holds of a component of the type, or of one of the records that lie within it. */
static bool any_component(const gfc_typespec &type, bool (*test)(gfc_component *)) {
  for (gfc_component *part = is_record(type) ? type.u.derived->components : nullptr; part; part = part->next) {
    if (test(part) || (is_inline_record(part) && any_component(part->ts, test))) return true;
  }
  return false;
}

bool has_allocations(const gfc_typespec &type) { return any_component(type, is_allocated_part); }

/** It copies one element of an array of strings of deferred length, and one level of a recursive type. */
bool is_copied_wrongly(const gfc_typespec &type) {
  static std::set<gfc_symbol *> entered;
  if (!is_record(type)) return false;
  if (!entered.insert(type.u.derived).second) return true;
  bool is_wrong = any_component(type, [](gfc_component *part) {
    return is_allocated_part(part) && ((part->ts.deferred && part->as) || is_copied_wrongly(part->ts));
  });
  entered.erase(type.u.derived);
  return is_wrong;
}

bool holds_coarray(const gfc_typespec &type) {
  return any_component(type, [](gfc_component *part) {
    return is_allocated_part(part) && (part->ts.type == BT_CLASS ? CLASS_DATA(part) : part)->attr.codimension;
  });
}

static bool needs_layout(const gfc_typespec &type) {
  auto is_finalised = [](gfc_component *part) { return is_inline_record(part) && has_final(part->ts.u.derived); };
  return has_allocations(type) || (is_record(type) && has_final(type.u.derived)) || any_component(type, is_finalised);
}

static int number_of_layout(const gfc_typespec &type);

static string pointer_to_layout(const gfc_typespec &type) {
  return needs_layout(type) ? "&layouts[" + to_string(number_of_layout(type)) + "]" : "0";
}

/** A `struct part`. `fields` are those that the type and the shape do not tell. */
static string describe_part(long offset, gfc_typespec type, gfc_array_spec *shape, string fields) {
  if (type.type == BT_CLASS) {
    size_in_bytes(type);
    gfc_symbol *container = type.u.derived;
    fields += ", .vtable_at = " + to_string(offset_of(component_named(container, "_vptr")));
    if (gfc_component *length = component_named(container, "_len")) {
      fields += ", .length_at = " + to_string(offset_of(length));
    }
    shape = container->components->as;
  } else {
    fields += ", .size = " + to_string(size_in_bytes(type)) + ", .element = " + pointer_to_layout(type);
  }
  if (shape) fields += ", .rank = " + to_string(shape->rank) + ", .is_coarray = " + to_string(shape->corank > 0);
  return "{.offset = " + to_string(offset) + fields + "}";
}

static string describe_component(gfc_symbol *type, gfc_component *component) {
  long offset = offset_of(component), length = offset_of_length(type, component);
  string fields = length < 0 ? "" : ", .length_at = " + to_string(length - offset);
  if (!is_allocated_part(component)) {
    long count = size_of(TREE_TYPE(component->backend_decl)) / MAX(size_in_bytes(component->ts), 1);
    fields += ", .is_inline = 1, .count = " + to_string(component->as ? count : 1);
  }
  return describe_part(offset, component->ts, component->as, fields);
}

static string describe_layout(int number, long size, const Strings &parts, const string &vtable) {
  string name = "parts" + to_string(number);
  layout_parts += "static const struct part " + name + "[] = {" + join(parts) + "};\n";
  return "{" + to_string(size) + ", " + to_string(parts.size()) + ", " + name + ", " + vtable + "}";
}

/** A type with a final subroutine is defined in a module, where its table is public. */
static string vtable_of(gfc_symbol *type, int number) {
  string name = "vtable" + to_string(number);
  string label = string("__") + type->module + "_MOD_" + gfc_find_derived_vtab(type)->name;
  layout_parts += "extern const struct vtable " + name + " __asm__(" + string_literal(label) + ");\n";
  return "&" + name;
}

static int number_of_layout(const gfc_typespec &spec) {
  static std::map<gfc_symbol *, int> numbers;
  gfc_symbol *type = spec.u.derived;
  if (numbers.count(type)) return numbers[type];
  int number = numbers[type] = layouts.size();
  layouts.emplace_back();
  prepare_type(type);
  Strings parts;
  for (gfc_component *component = type->components; component; component = component->next) {
    bool counts = is_allocated_part(component) || (is_inline_record(component) && needs_layout(component->ts));
    if (counts) parts.push_back(describe_component(type, component));
  }
  string vtable = has_final(type) && type->module ? vtable_of(type, number) : "0";
  layouts[number] = describe_layout(number, size_in_bytes(spec), parts, vtable);
  return number;
}

static gfc_expr *layout_numbered(int number) { return call_function("layout", {{integer(number)}}); }

gfc_expr *layout_of_type(const gfc_typespec &type) {
  return needs_layout(type) ? layout_numbered(number_of_layout(type)) : integer(0);
}

gfc_expr *layout_of_variable(gfc_expr *variable) {
  gfc_symbol *symbol = variable->symtree->n.sym;
  gfc_typespec type = symbol->ts;
  gfc_array_spec *shape = symbol->as;
  for (gfc_ref *reference = variable->ref; reference; reference = reference->next) {
    if (reference->type != REF_COMPONENT || is_class_data(reference)) continue;
    type = reference->u.c.component->ts;
    shape = reference->u.c.component->as;
  }
  if (type.type != BT_CLASS && !shape) return layout_of_type(type);
  string part = describe_part(0, type, shape, "");
  layouts.push_back(describe_layout(layouts.size(), 0, {part}, "0"));
  return layout_numbered(layouts.size() - 1);
}

/**
 * gfortran lays a type out at its first use, and gives its descriptors room for cobounds if that use is by a coarray.
 * Two files could then disagree. So the first use of every type is here.
 */
void prepare_type(gfc_symbol *type) {
  static std::set<gfc_symbol *> prepared;
  const symbol_attribute &is = type->attr;
  if (is.is_class || is.vtype || is.pdt_template || is.unlimited_polymorphic || !prepared.insert(type).second) return;
  for (gfc_component *component = type->components; component; component = component->next) {
    gfc_typespec &inner = component->ts.type == BT_CLASS ? CLASS_DATA(component)->ts : component->ts;
    if (inner.type == BT_DERIVED) prepare_type(inner.u.derived);
  }
  gfc_typespec spec = intrinsic_type(BT_DERIVED, 0);
  spec.u.derived = type;
  size_in_bytes(spec);
  for (gfc_component *component = type->components; component; component = component->next) {
    gfc_component *token = component_named(type, string("_caf_") + component->name);
    if (token) component->caf_token = token->backend_decl;
  }
  if (is.use_assoc || is.used_in_submodule || !needs_layout(spec)) return;
  string number = to_string(number_of_layout(spec));
  layout_parts += "KNOWN_TYPE(" + number + ", " + to_string(type->hash_value) + ");\n";
}

string print_layouts() {
  if (layouts.empty()) return "";
  string table = "static const struct layout layouts[" + to_string(layouts.size()) + "]";
  return table + ";\n" + layout_parts + table + " = {" + join(layouts) + "};\n";
}

}  // namespace coarray
