// GIMPLE's operators in C. GCC has already taken complex arithmetic apart.
#include "plugin.h"

namespace coarray {

/** Whether these are the operands of `worst = max(worst, abs(x))`, in a loop over reals. */
static bool is_running_norm(tree first, tree second) {
  if (!SCALAR_FLOAT_TYPE_P(TREE_TYPE(first)) || TREE_CODE(first) != SSA_NAME || TREE_CODE(second) != SSA_NAME) {
    return false;
  }
  gimple *carried = SSA_NAME_DEF_STMT(first), *size = SSA_NAME_DEF_STMT(second);
  if (!is_a<gphi *>(carried)) std::swap(carried, size);
  return is_a<gphi *>(carried) && is_gimple_assign(size) && gimple_assign_rhs_code(size) == ABS_EXPR;
}

/** In a pattern, %1 to %3 are the operands and %b is the number of bits of the result. */
static const char *pattern_of(tree_code code, tree type, tree first, tree second) {
  if (INTEGRAL_TYPE_P(type) && TYPE_OVERFLOW_TRAPS(type)) {
    if (code == PLUS_EXPR) return "TRAPPING(add, i%b, %1, %2)";
    if (code == MINUS_EXPR) return "TRAPPING(sub, i%b, %1, %2)";
    if (code == MULT_EXPR) return "TRAPPING(mul, i%b, %1, %2)";
    if (code == NEGATE_EXPR) return "TRAPPING(sub, i%b, 0, %1)";
    if (code == ABS_EXPR) return "(%1 < 0 ? TRAPPING(sub, i%b, 0, %1) : %1)";
  }
  switch (code) {
    CASE_CONVERT:
    case FLOAT_EXPR:
    case FIX_TRUNC_EXPR:
    case NON_LVALUE_EXPR:
    case PAREN_EXPR: return "%1";
    case COMPLEX_EXPR: return "{%1, %2}";
    case COND_EXPR: return "(%1 ? %2 : %3)";

    case POINTER_PLUS_EXPR: return "(%1 + (i32)%2)";
    case POINTER_DIFF_EXPR: return "((u32)%1 - (u32)%2)";
    case PLUS_EXPR: return "(%1 + %2)";
    case MINUS_EXPR: return "(%1 - %2)";
    case MULT_EXPR: return "(%1 * %2)";
    case RDIV_EXPR:
    case TRUNC_DIV_EXPR:
    case EXACT_DIV_EXPR: return "(%1 / %2)";
    case TRUNC_MOD_EXPR: return "(%1 % %2)";
    case FLOOR_DIV_EXPR: return "FLOOR_DIV(%1, %2)";
    case FLOOR_MOD_EXPR: return "FLOOR_MOD(%1, %2)";
    case CEIL_DIV_EXPR: return "CEIL_DIV(%1, %2)";
    case NEGATE_EXPR: return "-%1";
    case ABS_EXPR:
    case ABSU_EXPR: return FLOAT_TYPE_P(type) ? "__builtin_elementwise_abs(%1)" : "(%1 < 0 ? -%1 : %1)";
    case MIN_EXPR: return "(%1 < %2 ? %1 : %2)";
    case MAX_EXPR: return is_running_norm(first, second) ? "MAX_OF_BITS(%b, %1, %2)" : "(%1 > %2 ? %1 : %2)";

    case BIT_AND_EXPR: return "((u%b)%1 & (u%b)%2)";
    case BIT_IOR_EXPR: return "((u%b)%1 | (u%b)%2)";
    case BIT_XOR_EXPR: return "((u%b)%1 ^ (u%b)%2)";
    case BIT_NOT_EXPR: return "~(u%b)%1";
    // GCC may compute a shift that is too wide and then drop it, which in C would be undefined.
    case LSHIFT_EXPR: return "(%1 << (%2 & (%b - 1)))";
    case RSHIFT_EXPR: return "(%1 >> (%2 & (%b - 1)))";
    case LROTATE_EXPR: return "ROTATE_LEFT(%b, %1, %2)";
    case RROTATE_EXPR: return "ROTATE_LEFT(%b, %1, -%2)";

    case LT_EXPR: return "(%1 < %2)";
    case LE_EXPR: return "(%1 <= %2)";
    case GT_EXPR: return "(%1 > %2)";
    case GE_EXPR: return "(%1 >= %2)";
    case EQ_EXPR: return "(%1 == %2)";
    case NE_EXPR: return "(%1 != %2)";
    case UNLT_EXPR: return "!(%1 >= %2)";
    case UNLE_EXPR: return "!(%1 > %2)";
    case UNGT_EXPR: return "!(%1 <= %2)";
    case UNGE_EXPR: return "!(%1 < %2)";
    case UNEQ_EXPR: return "!__builtin_islessgreater(%1, %2)";
    case LTGT_EXPR: return "__builtin_islessgreater(%1, %2)";
    case UNORDERED_EXPR: return "__builtin_isunordered(%1, %2)";
    case ORDERED_EXPR: return "!__builtin_isunordered(%1, %2)";
    default: return nullptr;
  }
}

/** A logical has one bit of precision in a whole word, and arithmetic must wrap at that bit. */
static string wrap_to_precision(const string &text, tree type) {
  long spare = INTEGRAL_TYPE_P(type) ? 8 * size_of(type) - TYPE_PRECISION(type) : 0;
  if (spare == 0) return text;
  string cast = "(" + c_type(type) + ")";
  return "(" + cast + "(" + cast + "(" + text + " << " + to_string(spare) + ") >> " + to_string(spare) + "))";
}

string operation(tree_code code, tree type, tree first, tree second, tree third) {
  const char *pattern = pattern_of(code, type, first, second);
  if (!pattern) return refuse(string("the operation ") + get_tree_code_name(code));
  tree operands[] = {first, second, third};
  string text = "((" + c_type(type) + ")";
  for (const char *at = pattern; *at; at++) {
    if (at[0] != '%' || at[1] == ' ') text += *at;
    else if (*++at == 'b') text += to_string(8 * size_of(type));
    else text += value(operands[*at - '1']);
  }
  text += ")";
  return TREE_CODE_CLASS(code) == tcc_comparison && TYPE_UNSIGNED(type) ? text : wrap_to_precision(text, type);
}

}  // namespace coarray
