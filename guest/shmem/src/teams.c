// Teams, contexts and active sets.
#include "internal.h"

// A handle is an entry's place in the table, with the entry's generation above it.
enum { PLACE_BITS = 20, PLACES = 1 << PLACE_BITS, FIRST_FREE = 4 };
enum { UNFORMED = -2 };
enum kind { FREE, TEAM, CONTEXT };

struct entry {
  enum kind kind;
  uintptr_t handle;
  struct group group;
  shmem_team_config_t config;
  // The team of a context.
  shmem_team_t owner;
};

static struct entry *table;
static size_t used, capacity, lowest_free = FIRST_FREE;

static void open_table(void) {
  int me = coarray_this_image(COARRAY_INITIAL_TEAM);
  struct group world = {0, 1, coarray_num_images(COARRAY_INITIAL_TEAM), me, COARRAY_INITIAL_TEAM};
  used = capacity = FIRST_FREE;
  table = shmem_scratch_(capacity * sizeof *table);
  table[0] = (struct entry){FREE};
  table[(uintptr_t)SHMEM_TEAM_WORLD] = (struct entry){TEAM, (uintptr_t)SHMEM_TEAM_WORLD, world};
  struct group shared = coarray_shares_memory() ? world : (struct group){me, 1, 1, 0, UNFORMED};
  shared.of_shared = true;
  table[(uintptr_t)SHMEM_TEAM_SHARED] = (struct entry){TEAM, (uintptr_t)SHMEM_TEAM_SHARED, shared};
  table[(uintptr_t)SHMEM_CTX_DEFAULT] =
      (struct entry){CONTEXT, (uintptr_t)SHMEM_CTX_DEFAULT, world, .owner = SHMEM_TEAM_WORLD};
}

static struct entry *find(const void *handle, enum kind kind) {
  if (table == NULL) open_table();
  size_t place = (uintptr_t)handle % PLACES;
  if (place < used && table[place].kind == kind && table[place].handle == (uintptr_t)handle) return &table[place];
  shmem_fail_("%p is not a %s, or it has been destroyed", handle, kind == TEAM ? "team" : "context");
}

// Returns the handle, or null if there is no room. The table may move.
static void *add(struct entry entry) {
  while (lowest_free < used && table[lowest_free].kind != FREE) lowest_free++;
  if (lowest_free == capacity) {
    struct entry *larger = capacity < PLACES ? realloc(table, 2 * capacity * sizeof *table) : NULL;
    if (larger == NULL) return NULL;
    table = larger;
    capacity *= 2;
  }
  entry.handle = lowest_free == used ? used++ : table[lowest_free].handle + PLACES;
  table[lowest_free] = entry;
  return (void *)entry.handle;
}

static void drop(struct entry *entry) {
  size_t place = entry - table;
  if (place < FIRST_FREE) shmem_fail_("a predefined team or context cannot be destroyed");
  entry->kind = FREE;
  if (place < lowest_free) lowest_free = place;
}

// Where `image` comes in a strided list, or -1.
static int position(int start, int stride, int size, int image) {
  if (size == 1) return image == start ? 0 : -1;
  int k = (image - start) / stride;
  return (image - start) % stride == 0 && k >= 0 && k < size ? k : -1;
}

static bool fits(int start, int64_t stride, int size, int pes) {
  int64_t last = start + stride * (size - 1);
  return size >= 1 && (stride != 0 || size == 1) && start >= 0 && start < pes && last >= 0 && last < pes;
}

// Collective over just the group, the first time.
static const struct group *formed(struct group *group) {
  if (group->team != UNFORMED) return group;
  int32_t images[group->size];
  for (int pe = 0; pe < group->size; pe++) images[pe] = image_of(group, pe);
  group->team = coarray_team_of(images, group->size, NULL);
  return group;
}

const struct group *shmem_group_(shmem_team_t team) {
  return team == SHMEM_TEAM_INVALID ? NULL : formed(&find(team, TEAM)->group);
}

// An active set becomes a team when it is first used, and stays one.
const struct group *shmem_active_set_(int start, int log_stride, int size) {
  static struct set { struct group group; struct set *next; } *sets;
  const struct group *world = shmem_group_(SHMEM_TEAM_WORLD);
  if (log_stride < 0 || log_stride > 30 || !fits(start, 1 << log_stride, size, world->size)) {
    shmem_fail_("the active set (start %d, log stride %d, size %d) does not fit %d PEs",
                start, log_stride, size, world->size);
  }
  if (size == world->size) return world;
  int stride = size == 1 ? 1 : 1 << log_stride, me = position(start, stride, size, world->me);
  if (me < 0) {
    shmem_fail_("this PE is not in the active set (start %d, log stride %d, size %d)", start, log_stride, size);
  }
  for (struct set *set = sets; set != NULL; set = set->next) {
    if (set->group.start == start && set->group.stride == stride && set->group.size == size) return &set->group;
  }
  struct set *added = shmem_scratch_(sizeof *added);
  *added = (struct set){{start, stride, size, me, UNFORMED}, sets};
  return formed(&(sets = added)->group);
}

int shmem_team_my_pe(shmem_team_t team) { return team == SHMEM_TEAM_INVALID ? -1 : shmem_group_(team)->me; }
int shmem_team_n_pes(shmem_team_t team) { return team == SHMEM_TEAM_INVALID ? -1 : shmem_group_(team)->size; }

int shmem_team_get_config(shmem_team_t team, long config_mask, shmem_team_config_t *config) {
  if (team == SHMEM_TEAM_INVALID || (config_mask != 0 && config == NULL)) return -1;
  if (config_mask & SHMEM_TEAM_NUM_CONTEXTS) *config = find(team, TEAM)->config;
  return 0;
}

int shmem_team_translate_pe(shmem_team_t src_team, int src_pe, shmem_team_t dest_team) {
  const struct group *from = shmem_group_(src_team), *to = shmem_group_(dest_team);
  if (from == NULL || to == NULL || src_pe < 0 || src_pe >= from->size) return -1;
  return position(to->start, to->stride, to->size, image_of(from, src_pe));
}

// Collective over the parent, whose PEs may name different parts of it.
static shmem_team_t split(struct group parent, int start, int stride, int size, const shmem_team_config_t *config,
                          long mask) {
  int me = position(start, stride, size, parent.me);
  coarray_team team = coarray_form_team(parent.team, me < 0 ? parent.size : start, me, NULL);
  if (me < 0) {
    coarray_free_team(team, NULL);
    return SHMEM_TEAM_INVALID;
  }
  struct entry entry = {TEAM, 0, {image_of(&parent, start), size == 1 ? 1 : parent.stride * stride, size, me, team}};
  entry.group.of_shared = parent.of_shared;
  if (config != NULL && mask & SHMEM_TEAM_NUM_CONTEXTS) entry.config = *config;
  shmem_team_t handle = add(entry);
  if (handle == SHMEM_TEAM_INVALID) shmem_fail_("no room for another team");
  return handle;
}

int shmem_team_split_strided(shmem_team_t parent_team, int start, int stride, int size,
                             const shmem_team_config_t *config, long config_mask, shmem_team_t *new_team) {
  const struct group *parent = shmem_group_(parent_team);
  *new_team = SHMEM_TEAM_INVALID;
  if (parent == NULL || !fits(start, stride, size, parent->size)) return -1;
  *new_team = split(*parent, start, stride, size, config, config_mask);
  return 0;
}

int shmem_team_split_2d(shmem_team_t parent_team, int xrange,
                        const shmem_team_config_t *xaxis_config, long xaxis_mask, shmem_team_t *xaxis_team,
                        const shmem_team_config_t *yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team) {
  *xaxis_team = *yaxis_team = SHMEM_TEAM_INVALID;
  if (parent_team == SHMEM_TEAM_INVALID || xrange < 1) return -1;
  struct group parent = *shmem_group_(parent_team);
  if (xrange > parent.size) xrange = parent.size;
  int x = parent.me % xrange, row = parent.me - x;
  int width = parent.size - row < xrange ? parent.size - row : xrange;
  *xaxis_team = split(parent, row, 1, width, xaxis_config, xaxis_mask);
  *yaxis_team = split(parent, x, xrange, (parent.size - x + xrange - 1) / xrange, yaxis_config, yaxis_mask);
  return 0;
}

void shmem_team_destroy(shmem_team_t team) {
  if (team == SHMEM_TEAM_INVALID || shmem_exiting_) return;
  struct entry *entry = find(team, TEAM);
  drop(entry);
  for (size_t place = FIRST_FREE; place < used; place++) {
    if (table[place].kind == CONTEXT && table[place].owner == team) drop(&table[place]);
  }
  shmem_quiet();
  coarray_free_team(entry->group.team, NULL);
}

// A context only numbers PEs: all of them share this PE's one ordered stream to each target.
int shmem_team_create_ctx(shmem_team_t team, long options, shmem_ctx_t *ctx) {
  *ctx = team == SHMEM_TEAM_INVALID ? NULL : add((struct entry){CONTEXT, 0, *shmem_group_(team), .owner = team});
  return *ctx == SHMEM_CTX_INVALID ? -1 : 0;
}

int shmem_ctx_create(long options, shmem_ctx_t *ctx) { return shmem_team_create_ctx(SHMEM_TEAM_WORLD, options, ctx); }

void shmem_ctx_destroy(shmem_ctx_t ctx) {
  if (ctx == SHMEM_CTX_INVALID) return;
  drop(find(ctx, CONTEXT));
  shmem_ctx_quiet(ctx);
}

int shmem_ctx_get_team(shmem_ctx_t ctx, shmem_team_t *team) {
  *team = ctx == SHMEM_CTX_INVALID ? SHMEM_TEAM_INVALID : find(ctx, CONTEXT)->owner;
  return ctx == SHMEM_CTX_INVALID ? -1 : 0;
}

int shmem_ctx_image_(shmem_ctx_t ctx, int pe) {
  const struct group *group = &find(ctx, CONTEXT)->group;
  if (pe < 0 || pe >= group->size) shmem_fail_("there is no PE %d in the context's team of %d", pe, group->size);
  shmem_routine_.of_shared = group->of_shared;
  return image_of(group, pe);
}
