/* Runs a kernel on this program's own memory: cc saxpy.c $(pkg-config --cflags --libs kiln) && ./a.out saxpy.kir */
#include <kiln.h>

#include <stdio.h>
#include <stdlib.h>

static void check(kiln_status status) {
  if (status == KILN_OK) return;
  fprintf(stderr, "%s\n", kiln_last_error());
  exit(1);
}

int main(int argc, char** argv) {
  float x[3] = {1, 2, 3};
  float y[3] = {10, 20, 30};
  kiln_client* client = NULL;
  kiln_kernel* kernel = NULL;
  kiln_buffer* on_x = NULL;
  kiln_buffer* on_y = NULL;
  check(kiln_client_open("cpu", &client));
  check(kiln_kernel_load(argc > 1 ? argv[1] : "saxpy.kir", &kernel));
  check(kiln_buffer_borrow(client, KILN_F32, x, 3, &on_x));
  check(kiln_buffer_borrow(client, KILN_F32, y, 3, &on_y));

  const kiln_argument arguments[] = {{KILN_ARGUMENT_ARRAY, {.buffer = on_y}},
                                     {KILN_ARGUMENT_ARRAY, {.buffer = on_x}},
                                     {KILN_ARGUMENT_FLOAT, {.f = 2}}};
  check(kiln_launch(client, kernel, 1, 1, 1, arguments, 3));
  check(kiln_client_sync(client));
  printf("%g %g %g\n", y[0], y[1], y[2]);

  kiln_buffer_release(on_x);
  kiln_buffer_release(on_y);
  kiln_kernel_release(kernel);
  kiln_client_release(client);
  return 0;
}
