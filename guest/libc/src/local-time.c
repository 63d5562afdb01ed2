// The hooks through which wasi-libc's localtime, mktime and strftime learn of the time zone. Its own give UTC.
#include "internal.h"

#include <coarray.h>
#include <time.h>

const char __utc[] = "UTC";

static coarray_zone zone_at(int64_t time) {
  const char *name = getenv("TZ");
  coarray_zone zone;
  coarray_time_zone(name, name ? strlen(name) : 0, &time, &zone);
  return zone;
}

// A struct tm points at its zone's abbreviation, which must outlast later calls.
static const char *lasting(const char *abbreviation) {
  static struct known { struct known *next; char text[]; } *list;
  struct known *found = list;
  while (found != NULL && strcmp(found->text, abbreviation) != 0) found = found->next;
  if (found == NULL) {
    if ((found = malloc(sizeof *found + strlen(abbreviation) + 1)) == NULL) return "";
    strcpy(found->text, abbreviation);
    found->next = list;
    list = found;
  }
  return found->text;
}

// With `is_local`, `time` counts the seconds of the local clock.
void __secs_to_zone(long long time, int is_local, int *is_summer, int *offset, long *other, const char **name) {
  coarray_zone zone = zone_at(time);
  if (is_local) zone = zone_at(time - zone_at(time - zone.offset).offset);
  *is_summer = zone.offset > zone.other_offset;
  *offset = zone.offset;
  if (other != NULL) *other = zone.other_offset;
  *name = lasting(zone.abbreviation);
}

const char *__tm_to_tzname(const struct tm *time) { return time->__tm_zone ?: ""; }

// TZ is read at each conversion.
WEAK void tzset(void) {}
