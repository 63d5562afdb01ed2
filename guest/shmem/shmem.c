// The library is one unit, so that the typed routines can inline what they call.
#include "src/access.c"
#include "src/collectives.c"
#include "src/memory.c"
#include "src/setup.c"
#include "src/teams.c"
#include "src/typed.c"
#include "src/wait.c"
