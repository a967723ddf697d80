// Joins the lines whose growing objects hold each other, as a map's entries hold their keys and values.
#ifndef JTALLY_TOOLS_FINDINGS_BASE_LEAK_PARTS_H
#define JTALLY_TOOLS_FINDINGS_BASE_LEAK_PARTS_H

#include "tools/findings/base/survivors.h"

// As survivors_rank, but one line of each leak has the figures of all, and the others have none.
struct survivors *leak_parts_rank(const struct findings *findings, enum survival_measure by);

#endif
