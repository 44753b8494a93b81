// For each request on its input, runs a launch on two threads, leaves the results in its file, and answers with a byte.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/aarch64/launch.h"

struct Share {
  void (*entry)(const uint64_t*, const uint32_t*, uint64_t, uint64_t, void*);
  const struct LaunchHeader* launch;
  uint64_t first;
  uint64_t end;
};

static void* run(void* argument) {
  const struct Share* share = argument;
  void* scratch = aligned_alloc(64, ((share->launch->scratch_bytes / 64) + 1) * 64);
  share->entry((const uint64_t*)(share->launch + 1), share->launch->cube_count, share->first, share->end, scratch);
  free(scratch);
  return NULL;
}

static int serve(const struct Request* request) {
  void* library = dlopen(request->library, RTLD_NOW);
  if (library == NULL) {
    fputs(dlerror(), stderr);
    return 1;
  }
  const int file = open(request->launch, O_RDWR);
  if (file < 0) return 1;
  const size_t bytes = (size_t)lseek(file, 0, SEEK_END);
  struct LaunchHeader* launch = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (launch == MAP_FAILED) return 1;
  uint64_t* arguments = (uint64_t*)(launch + 1);
  for (uint64_t index = 0; index < launch->arguments; ++index)
    arguments[index] += arguments[launch->arguments + index] * (uintptr_t)launch;

  const uint64_t cubes = (uint64_t)launch->cube_count[0] * launch->cube_count[1] * launch->cube_count[2];
  struct Share own = {NULL, launch, 0, cubes / 2};
  *(void**)&own.entry = dlsym(library, request->symbol);
  struct Share other = {own.entry, launch, cubes / 2, cubes};
  pthread_t thread = 0;
  if (own.entry == NULL || pthread_create(&thread, NULL, run, &other) != 0) return 1;
  run(&own);
  pthread_join(thread, NULL);
  return munmap(launch, bytes);
}

int main(void) {
  struct Request request;
  while (read(STDIN_FILENO, &request, sizeof request) == sizeof request) {
    if (serve(&request) != 0 || write(STDIN_FILENO, "", 1) != 1) return 1;
  }
  return 0;
}
