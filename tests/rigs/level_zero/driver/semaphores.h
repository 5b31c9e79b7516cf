// Semaphores of another API. Here each is a file of 8 bytes, which hold a counter.
#pragma once

#include "queue.h"

void import_semaphore(ze_device_handle_t device, const ze_external_semaphore_ext_desc_t* desc,
                      ze_external_semaphore_ext_handle_t* out);
Command wait_command(ze_external_semaphore_ext_handle_t handle,
                     const ze_external_semaphore_wait_params_ext_t& parameters);
Command signal_command(ze_external_semaphore_ext_handle_t handle,
                       const ze_external_semaphore_signal_params_ext_t& parameters);
