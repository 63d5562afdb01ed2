// Allocating and freeing. A coarray is a symmetric block. An allocatable component is plain `malloc` memory, since
// other images can reach all of that too.
#include "caf.h"

/** The coarrays of each sort, the latest first. */
static struct coarray *allocated, *statics;

/** The ALLOCATE statement that is under way. */
static struct allocate_statement {
  int coarrays;
  bool has_stat, met_failure;
} statement;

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

void CAF(register)(size_t size, enum registration registration, void **token, struct descriptor *variable, int *stat,
                   char *errmsg, size_t length) {
  struct status status = {stat, errmsg, length};
  report(COARRAY_OK, status);
  if (registration == COMPONENT_TOKEN) {
    *token = NULL;
    return;
  }
  if (registration > COMPONENT_TOKEN) fatal("gfortran cannot allocate the component of a coarray in this statement");

  // Locks and events come as a count.
  size_t bytes = registration <= ALLOCATABLE_COARRAY ? size : size * sizeof(uint32_t);
  bool allocatable =
      registration == ALLOCATABLE_COARRAY || registration == ALLOCATABLE_LOCK || registration == ALLOCATABLE_EVENT;
  statement.has_stat = stat != NULL;
  variable->data = allocate_block(bytes, status);
  if (!variable->data) return;
  struct coarray *coarray = *token = allocate_or_die(sizeof *coarray);
  *coarray = (struct coarray){.data = variable->data, .bytes = bytes, .registration = registration};
  struct coarray **list = allocatable ? &allocated : &statics;
  coarray->next = *list;
  *list = coarray;
  if (!allocatable) return;
  coarray->variable = variable;
  coarray->depth = job.depth;
  statement.coarrays++;
}

/** The plugin calls this once the bounds have been set. */
void CAF(allocation_status)(int *stat) {
  if (*stat != 0 || !statement.met_failure) return;
  *stat = STAT_FAILED_IMAGE;
  coarray_reveal_failures();
}

/**
 * gfortran ends an ALLOCATE of coarrays with a plain SYNC ALL, and only by then are their bounds known. Returns whether
 * there was such a statement, with a STAT= that has told of any image that has ended.
 */
SHARED bool finish_allocate_statement(void) {
  for (struct coarray *coarray = allocated; statement.coarrays > 0; coarray = coarray->next, statement.coarrays--) {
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

static struct coarray **link_to(const struct descriptor *variable) {
  struct coarray **link = &allocated;
  while (*link && (*link)->data != variable->data) link = &(*link)->next;
  if (!*link) fatal("the variable has no coarray that is allocated");
  return link;
}

struct coarray *coarray_around(const char *address) {
  for (int sort = 0; sort < 2; sort++) {
    for (struct coarray *coarray = sort ? statics : allocated; coarray; coarray = coarray->next) {
      if (address >= coarray->data && address < coarray->data + coarray->bytes) return coarray;
    }
  }
  fatal("the actual argument of this coarray is no coarray");
}

/** gfortran passes a length with the variable of any string, even with its descriptor. */
void *PLUGIN(without_length)(void *variable, size_t length) { return variable; }

/** The plugin calls this after ALLOCATE and MOVE_ALLOC. Returns whether the variable is allocated. */
int PLUGIN(adopt)(struct descriptor *variable, const struct layout *layout) {
  if (!variable->data) return false;
  struct coarray *coarray = *link_to(variable);
  coarray->variable = variable;
  coarray->layout = layout;
  return true;
}

/** Waits for the images that are left. The statement that this is a step of reports any that are not. */
static void await_team(void) {
  int ignored;
  coarray_sync_team(COARRAY_CURRENT_TEAM, &ignored);
}

void PLUGIN(sync_after_allocation)(void) { await_team(); }

static void forget(struct descriptor *variable) {
  struct coarray **link = link_to(variable), *coarray = *link;
  *link = coarray->next;
  free(coarray);
  variable->data = NULL;
}

/** Another image may read the components until it too has come to the deallocation. */
static void empty(struct descriptor *variable, const struct part *part) {
  if (!part || (!part->element && !part->vtable_at)) return;
  await_team();
  empty_part((char *)variable, part);
}

SHARED void deallocate_coarray(struct descriptor *variable, const struct part *part, struct status status) {
  if ((*link_to(variable))->depth != job.depth) fatal("deallocate: the coarray was allocated by another team");
  int code = COARRAY_OK;
  empty(variable, part);
  coarray_deallocate(variable->data, status.stat ? &code : NULL);
  if (code == COARRAY_OK || code == COARRAY_FAILED_IMAGE) forget(variable);
  if (code != COARRAY_OK) report(code, status);
}

/** The rest of the DEALLOCATE statement has run, and has set the stat. */
void PLUGIN(deallocate)(struct descriptor *variable, const struct layout *layout, STATUS_PARAMETERS) {
  USE_STATUS;
  if (stat) any_stat.value = load_integer(stat, stat_kind);
  if (variable->data) return deallocate_coarray(variable, layout->parts, status);
  report_error(COARRAY_INVALID_ARGUMENT, status, "Attempt to deallocate an unallocated object");
  any_stat.value = STAT_NOT_ALLOCATED;
}

/** What is left to gfortran: the coarray components of a function's result, or of an INTENT(OUT) argument. */
void CAF(deregister)(struct coarray **token, int keep_token, int *stat, char *errmsg, size_t length) {
  struct coarray *coarray = allocated;
  while (coarray && coarray != *token) coarray = coarray->next;
  if (!coarray) fatal("gfortran cannot deallocate the component of a coarray in this statement");
  if (stat) *stat = 0;
  deallocate_coarray(coarray->variable, coarray->layout->parts, (struct status){stat, errmsg, length});
  *token = NULL;
}

/** END TEAM deallocates what its construct allocated. The runtime frees the blocks, and gfortran does nothing. */
SHARED void free_coarrays_of_team(void) {
  while (allocated && allocated->depth == job.depth) {
    struct descriptor *variable = allocated->variable;
    empty(variable, allocated->layout->parts);
    forget(variable);
  }
}
