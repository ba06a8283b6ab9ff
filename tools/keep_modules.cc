// Linked under --config=asan. Open MPI unloads its modules before the check for
// leaks, which then cannot tell their blocks from Copse's.
extern "C" int dlclose(void* /*module*/) noexcept { return 0; }  // NOLINT
