// Built twice, with the same code and two names.
#ifndef NAME
#define NAME first
#endif

void upload(void) {
  double NAME[4] = {0};
#pragma acc update device(NAME) if_present
}
