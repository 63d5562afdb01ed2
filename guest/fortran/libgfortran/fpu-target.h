// Wasm's floating-point environment: it rounds to nearest, underflows gradually, never halts and raises no flags.
// The flags here are only those that IEEE_SET_FLAG has set.

static int signalling;

void set_fpu(void) {
  if (options.fpe) estr_write("Fortran runtime warning: WebAssembly cannot trap floating-point exceptions\n");
}

int support_fpu_trap(int flag) { return 0; }
int get_fpu_trap_exceptions(void) { return 0; }
void set_fpu_trap_exceptions(int trap, int no_trap) {}

int support_fpu_flag(int flag) { return 0; }
int get_fpu_except_flags(void) { return signalling; }
void set_fpu_except_flags(int set, int clear) { signalling = (signalling & ~clear) | set; }

int support_fpu_rounding_mode(int mode) { return mode == GFC_FPE_TONEAREST; }
int get_fpu_rounding_mode(void) { return GFC_FPE_TONEAREST; }
void set_fpu_rounding_mode(int mode) {}

int support_fpu_underflow_control(int kind) { return 0; }
int get_fpu_underflow_mode(void) { return 1; }
void set_fpu_underflow_mode(int gradual) {}

void get_fpu_state(void *state) { __builtin_memcpy(state, &signalling, sizeof signalling); }
void set_fpu_state(void *state) { __builtin_memcpy(&signalling, state, sizeof signalling); }
