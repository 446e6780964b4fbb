// Stands in for Debian 12's loader, as far as zes-top looks at it.
#include <level_zero/loader/ze_loader.h>

ze_result_t zelLoaderGetVersions(size_t* num_elems, zel_component_version_t* versions) {
  *num_elems = 1;
  if (versions != nullptr) *versions = {"loader", ZE_API_VERSION_1_4, {1, 8, 12}};
  return ZE_RESULT_SUCCESS;
}
