// The value and the address of an operand.
#include "plugin.h"

namespace coarray {

static string literal_of_bits(const unsigned char *bytes, int count) {
  unsigned long long halves[2] = {};
  memcpy(halves, bytes, count);
  string low = to_string(halves[0]) + "ull";
  return count <= 8 ? low : "((u128)" + to_string(halves[1]) + "ull << 64 | " + low + ")";
}

static string number(tree constant) {
  string type = c_type(TREE_TYPE(constant));
  if (TREE_CODE(constant) == REAL_CST && real_isfinite(TREE_REAL_CST_PTR(constant))) {
    char digits[80];
    real_to_hexadecimal(digits, TREE_REAL_CST_PTR(constant), sizeof digits, 0, true);
    return "((" + type + ")" + digits + "L)";
  }
  unsigned char bytes[16];
  int count = native_encode_expr(constant, bytes, sizeof bytes);
  string bits = literal_of_bits(bytes, count);
  if (TREE_CODE(constant) == INTEGER_CST) return "((" + type + ")" + bits + ")";
  return "__builtin_bit_cast(" + type + ", (u" + to_string(8 * count) + ")" + bits + ")";
}

static string ssa_value(tree name) {
  tree variable = SSA_NAME_VAR(name);
  bool unassigned = SSA_NAME_IS_DEFAULT_DEF(name);
  if (unassigned && variable && !VAR_P(variable)) return local_variable(variable);
  string text = "s" + to_string(SSA_NAME_VERSION(name));
  // Clang would take the use of an undefined value as leave to delete the code around it.
  declare_local(text, c_type(TREE_TYPE(name)) + " " + text + (unassigned ? " = {}" : ""));
  return text;
}

/** A component, an element or a part of a complex number, however deep. */
static string address_of_part(tree reference) {
  poly_int64 bit_size, bit_offset;
  tree variable_offset;
  machine_mode mode;
  int is_unsigned, is_reversed, is_volatile = 0;
  tree whole = get_inner_reference(reference, &bit_size, &bit_offset, &variable_offset, &mode, &is_unsigned,
                                   &is_reversed, &is_volatile);
  long bits = bit_size.to_constant();
  bool partial = TREE_CODE(reference) == BIT_FIELD_REF && bits != 8 * size_of(TREE_TYPE(reference));
  if (partial || bit_offset.to_constant() % 8) return refuse("a bit field");
  // One sum, since its terms alone may point outside the object.
  string offset = to_string(unsigned(bit_offset.to_constant() / 8)) + "u";
  if (variable_offset) offset += " + " + value(variable_offset);
  return "(" + address(whole) + " + (i32)(" + offset + "))";
}

string address(tree reference) {
  switch (TREE_CODE(reference)) {
    case FUNCTION_DECL:
      declare_function(reference, signature_of_type(TREE_TYPE(reference)), Evidence::declaration);
      return "(ptr)" + c_name(reference);
    case LABEL_DECL:
      return "(ptr)" + to_string(DECL_UID(reference));
    case VAR_DECL:
    case PARM_DECL:
    case RESULT_DECL:
      return "(ptr)&" + (is_global_var(reference) ? global_variable(reference) : local_variable(reference));
    case SSA_NAME:
      return "(ptr)&" + ssa_value(reference);
    case CONST_DECL:
      return address(DECL_INITIAL(reference));
    case STRING_CST:
    case INTEGER_CST:
    case REAL_CST:
    case COMPLEX_CST:
    case CONSTRUCTOR:
      return "(ptr)&" + constant_object(reference);
    case INDIRECT_REF:
      return value(TREE_OPERAND(reference, 0));
    case MEM_REF:
      return "(" + value(TREE_OPERAND(reference, 0)) + " + " + to_string(int_cst_value(TREE_OPERAND(reference, 1))) +
             ")";
    case WITH_SIZE_EXPR:
      return address(TREE_OPERAND(reference, 0));
    default:
      if (handled_component_p(reference)) return address_of_part(reference);
      return refuse(string("the reference ") + get_tree_code_name(TREE_CODE(reference)));
  }
}

/** For a reference, the result can be assigned to. */
string value(tree expression) {
  tree type = TREE_TYPE(expression);
  tree_code code = TREE_CODE(expression);
  if (code == SSA_NAME) return ssa_value(expression);
  if (code == INTEGER_CST || code == REAL_CST) return number(expression);
  if (code == COMPLEX_CST) return operation(COMPLEX_EXPR, type, TREE_REALPART(expression), TREE_IMAGPART(expression));
  if (code == ADDR_EXPR) return "(" + address(TREE_OPERAND(expression, 0)) + ")";
  if (code == WITH_SIZE_EXPR) return refuse("passing by value a string whose length is not constant");
  if (UNARY_CLASS_P(expression) || (code == VIEW_CONVERT_EXPR && TREE_CODE(TREE_OPERAND(expression, 0)) == ADDR_EXPR)) {
    return operation(code == VIEW_CONVERT_EXPR ? NOP_EXPR : code, type, TREE_OPERAND(expression, 0));
  }
  if (BINARY_CLASS_P(expression) || COMPARISON_CLASS_P(expression)) {
    return operation(code, type, TREE_OPERAND(expression, 0), TREE_OPERAND(expression, 1));
  }
  string qualifier = TREE_THIS_VOLATILE(expression) ? " volatile" : "";
  return "(*(" + c_type(type) + qualifier + " *)" + address(expression) + ")";
}

}  // namespace coarray
