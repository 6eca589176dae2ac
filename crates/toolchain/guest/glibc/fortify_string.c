// The checked functions of <string.h> and <wchar.h>.
#include "fortify.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

REPLACEABLE void __chk_fail(void) {
  static const char message[] = "*** buffer overflow detected ***: terminated\n";
  write(2, message, sizeof message - 1);
  abort();
}

CHECKED(void *, memcpy, (void *to, const void *from, size_t size), size <= room, (to, from, size))
CHECKED(void *, memmove, (void *to, const void *from, size_t size), size <= room, (to, from, size))
CHECKED(void *, mempcpy, (void *to, const void *from, size_t size), size <= room, (to, from, size))
CHECKED(void *, memset, (void *to, int byte, size_t size), size <= room, (to, byte, size))
CHECKED(void, explicit_bzero, (void *to, size_t size), size <= room, (to, size))
CHECKED(char *, strcpy, (char *to, const char *from), strlen(from) < room, (to, from))
CHECKED(char *, stpcpy, (char *to, const char *from), strlen(from) < room, (to, from))
CHECKED(char *, strncpy, (char *to, const char *from, size_t size), size <= room, (to, from, size))
CHECKED(char *, stpncpy, (char *to, const char *from, size_t size), size <= room, (to, from, size))
CHECKED(char *, strcat, (char *to, const char *from), strnlen(to, room) + strlen(from) < room, (to, from))
CHECKED(char *, strncat, (char *to, const char *from, size_t size), strnlen(to, room) + strnlen(from, size) < room,
        (to, from, size))
CHECKED(size_t, strlcpy, (char *to, const char *from, size_t size), size <= room, (to, from, size))
CHECKED(size_t, strlcat, (char *to, const char *from, size_t size), size <= room, (to, from, size))

// For wide strings, `room` counts characters.
CHECKED(wchar_t *, wmemcpy, (wchar_t *to, const wchar_t *from, size_t size), size <= room, (to, from, size))
CHECKED(wchar_t *, wmemmove, (wchar_t *to, const wchar_t *from, size_t size), size <= room, (to, from, size))
CHECKED(wchar_t *, wmemset, (wchar_t *to, wchar_t c, size_t size), size <= room, (to, c, size))
CHECKED(wchar_t *, wcscpy, (wchar_t *to, const wchar_t *from), wcslen(from) < room, (to, from))
CHECKED(wchar_t *, wcpcpy, (wchar_t *to, const wchar_t *from), wcslen(from) < room, (to, from))
CHECKED(wchar_t *, wcsncpy, (wchar_t *to, const wchar_t *from, size_t size), size <= room, (to, from, size))
CHECKED(wchar_t *, wcpncpy, (wchar_t *to, const wchar_t *from, size_t size), size <= room, (to, from, size))
CHECKED(wchar_t *, wcscat, (wchar_t *to, const wchar_t *from), wcsnlen(to, room) + wcslen(from) < room, (to, from))
CHECKED(wchar_t *, wcsncat, (wchar_t *to, const wchar_t *from, size_t size),
        wcsnlen(to, room) + wcsnlen(from, size) < room, (to, from, size))
CHECKED(int, wctomb, (char *to, wchar_t c), MB_CUR_MAX <= room, (to, c))
CHECKED(size_t, mbstowcs, (wchar_t *to, const char *from, size_t size), size <= room, (to, from, size))
CHECKED(size_t, wcstombs, (char *to, const wchar_t *from, size_t size), size <= room, (to, from, size))
CHECKED(size_t, mbsrtowcs, (wchar_t *to, const char **from, size_t size, mbstate_t *state), size <= room,
        (to, from, size, state))
CHECKED(size_t, wcsrtombs, (char *to, const wchar_t **from, size_t size, mbstate_t *state), size <= room,
        (to, from, size, state))
CHECKED(size_t, mbsnrtowcs, (wchar_t *to, const char **from, size_t limit, size_t size, mbstate_t *state), size <= room,
        (to, from, limit, size, state))
CHECKED(size_t, wcsnrtombs, (char *to, const wchar_t **from, size_t limit, size_t size, mbstate_t *state), size <= room,
        (to, from, limit, size, state))

REPLACEABLE size_t __wcrtomb_chk(char *to, wchar_t c, mbstate_t *state, size_t room) {
  char bytes[4];
  size_t length = wcrtomb(to ? bytes : 0, c, state);
  if (to && length != (size_t)-1)
    __memcpy_chk(to, bytes, length, room);
  return length;
}
