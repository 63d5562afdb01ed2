// CO_BROADCAST of objects with allocatable components, as by intrinsic assignment. The source sends the objects as they
// are, which tells the others how large the first allocations are, and then all allocations in one message.
#include "caf.h"

struct stream {
  char *bytes;
  size_t position;
};

static void measure(void *stream, void *memory, const void *address, size_t bytes) {
  ((struct stream *)stream)->position += bytes;
}

static void pack(void *context, void *memory, const void *address, size_t bytes) {
  struct stream *stream = context;
  memcpy(stream->bytes + stream->position, memory, bytes);
  stream->position += bytes;
}

static void unpack(void *context, void *memory, const void *address, size_t bytes) {
  struct stream *stream = context;
  memcpy(memory, stream->bytes + stream->position, bytes);
  stream->position += bytes;
}

static void broadcast_objects(const struct section *section, const struct layout *layout, int64_t index,
                              struct status status) {
  if (!is_index(index, status)) return;
  bool sends = index == job.index;
  size_t count = count_of(section);
  struct section objects;
  struct stream stream = {};
  gather(&objects, section, count);
  if (sends) list_components(objects.address, count, layout, measure, &stream);
  size_t bytes = stream.position;
  bool arrived = broadcast_bytes(objects.address, count * section->element.size, index, status) &&
                 broadcast_bytes(&bytes, sizeof bytes, index, status);
  if (arrived) {
    stream = (struct stream){allocate_or_die(bytes)};
    if (sends) list_components(objects.address, count, layout, pack, &stream);
    arrived = bytes == 0 || broadcast_bytes(stream.bytes, bytes, index, status);
  }
  if (arrived && !sends) {
    copy_components(objects.address, count, layout, unpack, &stream);
    replace_objects(section, &objects, layout);
  }
  free(stream.bytes);
  free(objects.address);
}

void PLUGIN(broadcast)(int64_t index, struct walk *walk, STATUS_PARAMETERS) {
  USE_STATUS;
  arrive(walk);
  broadcast_objects(&walk->section, walk->layout, index, status);
  end_walk(walk, true);
}
