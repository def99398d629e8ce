/* A shared library that is not a plugin. */
__attribute__((visibility("default"))) const int unrelated_symbol = 1;
