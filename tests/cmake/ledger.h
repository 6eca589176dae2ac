#pragma once

#ifdef __cplusplus
// Throws std::domain_error at a 9.
int share(const char *digits);
extern "C"
#endif
void each_digit(const char *text, void (*visit)(int digit, void *context), void *context);
