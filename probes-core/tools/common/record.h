#include "lib/error.h"
#include "output/trace_file.h"
#include "tools/common/messages.h"
