// Parses a few symbolic bytes with cJSON, and checks a copy of the result. See docs/guides/builds.md.
#include <anabranch.h>
#include <cJSON.h>
#include <stdio.h>

#ifndef SIZE
#define SIZE 4
#endif

int main(void) {
  // No NUL follows, so a read beyond the given length is out of bounds.
  char text[SIZE];
  anabranch_symbolic(text);

  cJSON *value = cJSON_ParseWithLength(text, sizeof text);
  if (!value) {
    printf("error at %td\n", cJSON_GetErrorPtr() - text);
    return 1;
  }
  cJSON *copy = cJSON_Duplicate(value, 1);
  anabranch_assert(copy->type == value->type && cJSON_GetArraySize(copy) == cJSON_GetArraySize(value));
  printf("type %d, %d members\n", value->type, cJSON_GetArraySize(value));
  cJSON_Delete(copy);
  cJSON_Delete(value);
  return 0;
}
