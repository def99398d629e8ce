#include "reader/trace_reader.h"
