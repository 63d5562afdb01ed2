// Allocating and freeing. A coarray is a symmetric block. An allocatable component is plain `malloc` memory, since
// other images can reach all of that too.
#include "caf.h"

extern char __heap_base;

/** The allocatable coarrays, the latest first. */
static struct coarray *allocated;

/** The ALLOCATE statement that is under way. */
static struct allocate_statement {
  int coarrays;
  bool has_stat, met_failure;
} statement;

SHARED char *data_of(const struct coarray *coarray) {
  if (!coarray || !coarray->data) fatal("the coarray is not allocated");
  return coarray->data;
}

/** With a STAT=, the images that have not failed go on to allocate among themselves. */
static char *allocate_block(size_t bytes, struct status status) {
  int code = COARRAY_OK, *outcome = status.stat ? &code : NULL;
  char *data = coarray_allocate(COARRAY_CURRENT_TEAM, bytes, 0, outcome);
  while (code == COARRAY_FAILED_IMAGE) {
    statement.met_failure = true;
    coarray_team survivors = coarray_form_team(COARRAY_CURRENT_TEAM, 1, 0, &code);
    if (code == COARRAY_OK) data = coarray_allocate(survivors, bytes, 0, &code);
  }
  report(code, status);
  return data;
}

/** gfortran registers some components as coarrays. A true one's token is static or on the stack, never in a heap. */
static bool is_component(enum registration registration, void *token) {
  return registration == COMPONENT_DATA || (registration == ALLOCATABLE_COARRAY && (char *)token >= &__heap_base);
}

void CAF(register)(size_t size, enum registration registration, void **token, struct descriptor *variable, int *stat,
                   char *errmsg, size_t length) {
  struct status status = {stat, errmsg, length};
  report(COARRAY_OK, status);
  if (registration == COMPONENT_TOKEN) {
    *token = NULL;
    return;
  }
  if (is_component(registration, token)) {
    *token = variable->data = malloc(size);
    if (!*token) report_error(COARRAY_OUT_OF_MEMORY, status, "no memory for a component of %zu bytes", size);
    return;
  }

  // Locks and events come as a count.
  size_t bytes = registration <= ALLOCATABLE_COARRAY ? size : size * sizeof(uint32_t);
  bool allocatable =
      registration == ALLOCATABLE_COARRAY || registration == ALLOCATABLE_LOCK || registration == ALLOCATABLE_EVENT;
  statement.has_stat = stat != NULL;
  variable->data = allocate_block(bytes, status);
  if (!variable->data) return;
  struct coarray *coarray = *token = allocate_or_die(sizeof *coarray);
  *coarray = (struct coarray){.data = variable->data, .bytes = bytes, .registration = registration};
  if (!allocatable) return;
  coarray->variable = variable;
  coarray->depth = job.depth;
  coarray->next = allocated;
  allocated = coarray;
  statement.coarrays++;
}

/** The plugin calls this once the bounds have been set. */
void CAF(allocation_status)(int *stat) {
  if (*stat == 0 && statement.met_failure) *stat = STAT_FAILED_IMAGE;
}

/**
 * gfortran ends an ALLOCATE of coarrays with a plain SYNC ALL, and only by then are their bounds known. Returns whether
 * there was such a statement, with a STAT= that has told of any image that has ended.
 */
SHARED bool finish_allocate_statement(void) {
  for (struct coarray *coarray = allocated; statement.coarrays > 0; coarray = coarray->next, statement.coarrays--) {
    size_t size = descriptor_size(coarray->variable->rank);
    coarray->bounds = memcpy(allocate_or_die(size), coarray->variable, size);
    // After a failure the block belongs to a team of the survivors.
    if (!statement.met_failure) publish_name(coarray, coarray->variable);
  }
  bool has_stat = statement.has_stat;
  statement = (struct allocate_statement){};
  return has_stat;
}

SHARED bool is_being_allocated(const struct coarray *coarray) {
  return statement.coarrays > 0 && coarray == allocated && coarray->registration == ALLOCATABLE_COARRAY;
}

static void forget(struct coarray **link) {
  struct coarray *coarray = *link;
  *link = coarray->next;
  free(coarray->bounds);
  free(coarray);
}

/** The plugin adds `pointer`, the variable's own pointer to its data, where it can find it. */
void CAF(deregister)(void **token, int keep_token, int *stat, char *errmsg, size_t length, void **pointer) {
  struct status status = {stat, errmsg, length};
  int code = COARRAY_OK;
  if (pointer && *pointer < coarray_heap_start()) {
    free(*pointer);
  } else {
    struct coarray **link = &allocated;
    while (*link && *link != *token) link = &(*link)->next;
    if (*link) {
      if ((*link)->depth != job.depth) fatal("deallocate: the coarray was allocated by another team");
      coarray_deallocate((*link)->data, stat ? &code : NULL);
      if (code != COARRAY_OK && code != COARRAY_FAILED_IMAGE) return report(code, status);
      forget(link);
    } else if (!pointer) {
      free(*token);
    }
  }
  // After STAT_FAILED_IMAGE gfortran would leave the variable allocated.
  if (pointer) *pointer = NULL;
  *token = NULL;
  report(code, status);
}

/** END TEAM deallocates what its construct allocated. The runtime frees the blocks, and gfortran does nothing. */
SHARED void free_coarrays_of_team(void) {
  while (allocated && allocated->depth == job.depth) {
    struct coarray *coarray = allocated;
    if (coarray->variable->data == coarray->data) {
      coarray->variable->data = NULL;
      forget(&allocated);
    } else {
      // It has been moved to a variable that we do not know, whose token must stay safe to use.
      coarray->data = NULL;
      allocated = coarray->next;
    }
  }
}

/** The plugin calls this for a dummy argument that starts within its coarray. A statement has two `side`s. */
struct coarray *CAF(part_of)(struct coarray *whole, ptrdiff_t offset, int side) {
  static struct coarray parts[2];
  if (offset == 0) return whole;
  parts[side] = (struct coarray){.data = data_of(whole) + offset, .bytes = whole->bytes - offset};
  return &parts[side];
}
