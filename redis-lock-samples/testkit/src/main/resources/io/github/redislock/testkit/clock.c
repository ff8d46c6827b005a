/* Preloaded into Redis, to add the milliseconds in the file named by CLOCK_FILE to its time of day. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

static volatile long long *ahead;

__attribute__((constructor)) static void map_file(void) {
  ahead = mmap(NULL, sizeof *ahead, PROT_READ, MAP_SHARED, open(getenv("CLOCK_FILE"), O_RDONLY), 0);
}

int gettimeofday(struct timeval *restrict out, void *restrict zone) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  long long micros = now.tv_sec * 1000000LL + now.tv_nsec / 1000 + (ahead ? *ahead : 0) * 1000;
  out->tv_sec = micros / 1000000;
  out->tv_usec = micros % 1000000;
  return 0;
}
