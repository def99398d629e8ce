#include "reader/record.h"
