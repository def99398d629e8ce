#include "reader/raw_event.h"
