// In place of the system's, whose expansion only host code can run.
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) assert(__VA_ARGS__)
#endif
