/* Each kind of failure gives its code and its text, and leaves the handles usable. */
#include <kiln.h>

#include <stdio.h>
#include <string.h>

static int fails(kiln_status status, kiln_status wanted, const char* words, int line) {
  if (status == wanted && (status == KILN_OK || strstr(kiln_last_error(), words) != NULL)) return 0;
  printf("line %d: status %d: %s\n", line, status, kiln_last_error());
  return 1;
}

#define EXPECT(call, wanted, words) failures += fails(call, wanted, words, __LINE__)

static void count_interp(void* count, const char* name, int is_present, const char* text) {
  *(int*)count += is_present && strcmp(name, "interp") == 0 && text[0] != 0;
}

int main(int count, char** arguments) {
  int failures = count != 2;
  int interpreters = 0;
  kiln_client* client = NULL;
  kiln_kernel* kernel = NULL;
  kiln_buffer* buffer = NULL;
  float numbers[2] = {1, 2};

  EXPECT(kiln_list_devices(count_interp, &interpreters), KILN_OK, "");
  EXPECT(kiln_client_open("abacus", &client), KILN_ERROR_DEVICE, "no such device");
  EXPECT(kiln_client_open("interp", NULL), KILN_ERROR_ARGUMENT, "`client` is null");
  EXPECT(kiln_client_open("interp", &client), KILN_OK, "");

  EXPECT(kiln_buffer_create(client, 99, 1, &buffer), KILN_ERROR_ARGUMENT, "99 is not a kiln_type");
  EXPECT(kiln_buffer_create(client, KILN_F32, UINT64_MAX, &buffer), KILN_ERROR_MEMORY, "cannot allocate");
  EXPECT(kiln_buffer_borrow(client, KILN_F32, NULL, 1, &buffer), KILN_ERROR_ARGUMENT, "null");
  EXPECT(kiln_buffer_from_dlpack(client, NULL, &buffer), KILN_ERROR_ARGUMENT, "null");
  EXPECT(kiln_buffer_create(client, KILN_F32, 2, &buffer), KILN_OK, "");
  EXPECT(kiln_buffer_write(buffer, numbers, 3), KILN_ERROR_ARGUMENT, "3 elements into room for 2");
  EXPECT(kiln_buffer_write(buffer, numbers, 2), KILN_OK, "");

  EXPECT(kiln_kernel_load("absent.kir", &kernel), KILN_ERROR_LOAD, "absent.kir: cannot read");
  EXPECT(kiln_kernel_parse("kir 1\n?", 7, &kernel), KILN_ERROR_LOAD, ":2:1: ");
  EXPECT(kiln_kernel_load(arguments[1], &kernel), KILN_OK, "");

  kiln_argument all[3] = {
      {KILN_ARGUMENT_ARRAY, {.buffer = buffer}}, {KILN_ARGUMENT_ARRAY, {.buffer = buffer}}, {0, {0}}};
  EXPECT(kiln_launch(client, kernel, 1, 1, 1, all, 3), KILN_ERROR_ARGUMENT, "argument 3: 0 is not a kind");
  EXPECT(kiln_launch(client, kernel, 1, 1, 1, all, 2), KILN_ERROR_LAUNCH, "kernel \"saxpy\": it has 3 parameters");
  all[2] = (kiln_argument){KILN_ARGUMENT_INT, {.i = -3}};
  EXPECT(kiln_launch(client, kernel, 1, 1, 1, all, 3), KILN_OK, "");

  kiln_client_release(client);
  kiln_kernel_release(kernel);
  EXPECT(kiln_buffer_read(buffer, numbers, 2), KILN_OK, "");
  kiln_buffer_release(buffer);
  kiln_buffer_release(NULL);
  return failures + (interpreters != 1) + (numbers[0] != -2) + (numbers[1] != -4);
}
