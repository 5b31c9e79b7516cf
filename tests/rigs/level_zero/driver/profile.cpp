// The only file in which the two builds of the driver differ.
#include "rig.h"

#ifdef OLD_DRIVER
const Profile profile{"Simulated old Level Zero device", ZE_API_VERSION_1_6, false};
#else
const Profile profile{"Simulated Level Zero device", ZE_API_VERSION_1_15, true};
#endif
