// For LD_PRELOAD: kills the process just as it has written a file whole, and is about to put it in place.

#include <csignal>

extern "C" int fsync(int /*descriptor*/) { return std::raise(SIGKILL); }
