// Two of gfortran's decisions are made while it parses and resolves, where it has no hook for a plugin. So the entries
// of the functions that make them are overwritten with jumps. gfortran runs only on x86-64 here.
#include "syntax.h"

namespace coarray {

template <typename Function> class Detour {
  Function *target;
  /** Whichever of the jump and the function's first bytes is not in place. */
  unsigned char spare[12] = {0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xe0};  // mov $replacement, %rax; jmp *%rax

  void toggle() { std::swap_ranges(spare, spare + sizeof spare, reinterpret_cast<unsigned char *>(target)); }

 public:
  void install(Function *original, Function *replacement) {
    uintptr_t start = reinterpret_cast<uintptr_t>(target = original), page = start & -getpagesize();
    if (mprotect(reinterpret_cast<void *>(page), start - page + sizeof spare, PROT_READ | PROT_WRITE | PROT_EXEC) !=
        0) {
      fatal_error(UNKNOWN_LOCATION, "the coarray plugin cannot attach itself to gfortran: %m");
    }
    memcpy(spare + 2, &replacement, sizeof replacement);
    toggle();
  }

  template <typename... Given> auto call_original(Given... arguments) -> decltype(target(arguments...)) {
    toggle();
    auto result = target(arguments...);
    toggle();
    return result;
  }
};

static Detour<decltype(gfc_simplify_ieee_functions)> ieee_constants;
static Detour<decltype(gfc_check_vardef_context)> definitions;

/** In a constant expression gfortran says that every flag, halting mode and rounding mode is supported. */
static gfc_expr *simplify_ieee(gfc_expr *call) {
  gfc_expr *answer = ieee_constants.call_original(call), *asked = call->value.function.actual->expr;
  if (!answer || answer->ts.type != BT_LOGICAL) return answer;
  answer->value.logical = false;
  if (!gfc_simplify_expr(asked, 1) || asked->expr_type != EXPR_STRUCTURE) return answer;
  gfc_expr *mode = gfc_constructor_first(asked->value.constructor)->expr;
  bool is_rounding = strcasecmp(asked->ts.u.derived->name, "ieee_round_type") == 0;
  answer->value.logical = is_rounding && mpz_cmp_si(mode->value.integer, GFC_FPE_TONEAREST) == 0;
  return answer;
}

/** gfortran has made a coindexed object a function's result, which no procedure or READ could define. */
static bool check_definition(gfc_expr *variable, bool pointer, bool allocates, bool own_scope, const char *context) {
  gfc_expr *object = fetched_object(variable);
  bool is_lent = context && (strstr(context, "INTENT") || strstr(context, "READ"));
  if (object && is_lent && !pointer && can_be_lent(object)) variable = object;
  return definitions.call_original(variable, pointer, allocates, own_scope, context);
}

void install_detours() {
  ieee_constants.install(gfc_simplify_ieee_functions, simplify_ieee);
  definitions.install(gfc_check_vardef_context, check_definition);
}

}  // namespace coarray
