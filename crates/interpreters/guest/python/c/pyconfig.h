// What `configure` finds for musl on x86-64, without assembly or Python's own allocator.
#pragma once
// `HAVE_` and each word of the file `features`.
#include "features_of_musl.h"

#define _GNU_SOURCE 1
#define _XOPEN_SOURCE 700

#define ALIGNOF_LONG 8
#define ALIGNOF_MAX_ALIGN_T 16
#define ALIGNOF_SIZE_T 8
#define SIZEOF__BOOL 1
#define SIZEOF_SHORT 2
#define SIZEOF_INT 4
#define SIZEOF_FLOAT 4
#define SIZEOF_PID_T 4
#define SIZEOF_PTHREAD_KEY_T 4
#define SIZEOF_WCHAR_T 4
#define SIZEOF_DOUBLE 8
#define SIZEOF_LONG 8
#define SIZEOF_LONG_LONG 8
#define SIZEOF_OFF_T 8
#define SIZEOF_PTHREAD_T 8
#define SIZEOF_SIZE_T 8
#define SIZEOF_TIME_T 8
#define SIZEOF_UINTPTR_T 8
#define SIZEOF_VOID_P 8
#define SIZEOF_FPOS_T 16
#define SIZEOF_LONG_DOUBLE 16

#define DOUBLE_IS_LITTLE_ENDIAN_IEEE754 1
#define ENABLE_IPV6 1
#define HAVE_DYNAMIC_LOADING 1
#define MAJOR_IN_SYSMACROS 1
#define PTHREAD_KEY_T_IS_COMPATIBLE_WITH_INT 1
#define PY_FORMAT_SIZE_T "z"
#define RETSIGTYPE void
#define STDC_HEADERS 1
#define SYS_SELECT_WITH_SYS_TIME 1
#define TIME_WITH_SYS_TIME 1
#define USE_COMPUTED_GOTOS 0
#define WITH_DECIMAL_CONTEXTVAR 1
#define WITH_DOC_STRINGS 1
#define WITH_FREELISTS 1
#define _PYTHONFRAMEWORK ""
