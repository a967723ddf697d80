#include "runtime/stacks/frame.h"

bool charge_offer(struct charge *charge, enum frame_role role) {
    if (charge->is_agents || (role == FRAME_AGENT && !charge->has_frame)) {
        bool is_first = !charge->is_agents;
        *charge = (struct charge){true, true, true};
        return is_first;
    }
    // A tracked frame keeps its figures only if it turns out to have no caller.
    bool takes = role == FRAME_TRACKED ? !charge->has_frame : frame_is_users(role) && !charge->is_settled;
    charge->has_frame |= takes;
    charge->is_settled = role != FRAME_TRACKED && (charge->is_settled || takes);
    return takes;
}

size_t frames_charged(const struct frame *const *frames, size_t depth) {
    struct charge charge = {0};
    size_t charged = depth;
    for (size_t i = 0; i < depth; i++)
        if (charge_offer(&charge, frames[i]->role))
            charged = i;
    return charged;
}

struct row_key frames_row_key(const struct frame *const *frames, size_t depth, char label[PACKAGES_LABEL_SIZE]) {
    struct row_key key = {.site = frames[0]->place, .library = frames_charged(frames, 1) > 0};
    size_t charged = frames_charged(frames, depth);
    size_t running = frames[0]->role == FRAME_DETAIL && depth > 1;
    if (charged == depth && label) {
        packages_label_library(frames[running]->place.method, label);
        key.caller.method = label;
        return key;
    }
    charged = charged == depth ? running : charged;
    if (charged > 0) {
        key.caller = frames[charged]->place;
        key.via = frames[charged - 1]->place.method;
    }
    return key;
}
