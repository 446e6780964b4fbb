/* Asks the first driver of the loader what it is. */
#include <stdio.h>
#include <stdlib.h>

#include <zes/shim.h>

int main(void) {
  uint32_t count = 1;
  zes_driver_handle_t driver = NULL;
  zes_shim_get_info_fn get_info = NULL;
  zes_shim_info_t info = {.size = sizeof info};
  if (zesInit(0) || zesDriverGet(&count, &driver) ||
      zesDriverGetExtensionFunctionAddress(driver, "zesShimGetInfo", (void**)&get_info) ||
      get_info(&info)) {
    fputs("the loader does not reach zes-shim\n", stderr);
    return EXIT_FAILURE;
  }
  printf("zes-shim %s on %s\n", info.version, info.backend);
  return EXIT_SUCCESS;
}
