// The limits that Linux puts on this process, and how much of each is in use.
#ifndef JTALLY_RUNTIME_MEMORY_PROCESS_LIMITS_H
#define JTALLY_RUNTIME_MEMORY_PROCESS_LIMITS_H

#include "runtime/model/balance_sheet.h"

// Sets those from LIMIT_ADDRESS_SPACE on. The reading must have its resident bytes.
void process_limits_read(uint64_t mappings, struct memory_reading *reading, uint64_t limits[MEMORY_LIMITS]);

// How long the process has run, or 0 if that cannot be read.
uint64_t process_limits_age_us(void);

#endif
