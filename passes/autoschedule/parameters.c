#include "passes/autoschedule/parameters.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_VALUE = 1 << 20 };

static int64_t *find_parameter(TuningParameters *parameters, const char *name, size_t length) {
#define MATCH_PARAMETER(field, initial, meaning) \
  if (length == strlen(#field) && !strncmp(name, #field, length)) return &parameters->field;
  TUNING_PARAMETERS(MATCH_PARAMETER)
  return nullptr;
}

bool read_tuning_parameters(Context *ctx, const char *overrides, TuningParameters *parameters) {
#define INITIALIZE_PARAMETER(name, initial, meaning) .name = (initial),
  *parameters = (TuningParameters){TUNING_PARAMETERS(INITIALIZE_PARAMETER)};
  for (const char *item = overrides; item && *item;) {
    size_t length = strcspn(item, ":,");
    int64_t *parameter = find_parameter(parameters, item, length);
    char *end = nullptr;
    if (parameter && item[length] == ':') *parameter = strtoll(item + length + 1, &end, 10);
    if (!end || (*end && *end != ',') || *parameter < 1 || *parameter > MAX_VALUE)
      return report_error_at(
          ctx, (Location){},
          "expected NAME:VALUE with a tuning parameter and a value from 1 to %d, but got '%.*s'",
          MAX_VALUE, (int)strcspn(item, ","), item);
    item = end + (*end == ',');
  }
  return true;
}
