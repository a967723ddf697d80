// Puts probes where one of Netty's buffers gets its part of a pool's chunk, and where it gives that back.
#ifndef JTALLY_CLASSFILE_INSTRUMENT_POOL_PROBES_H
#define JTALLY_CLASSFILE_INSTRUMENT_POOL_PROBES_H

#include "classfile/format/class.h"

// Whether this is Netty's PooledByteBuf, in whatever package a build has moved Netty to.
bool pool_probes_concern(struct bytes class_name);

// False if the class is not as expected, or memory runs out. It must then be left as it was.
bool pool_probes_add(struct class_file *file);

#endif
