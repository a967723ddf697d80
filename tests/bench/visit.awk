# Reads the ticks of fixtures/bench/Visited.java, and then the collapsed CPU stacks of one visit. Prints the seconds of
# work lost, the throughput of the worst second before and after `stop`, and the worst error in a part's CPU share.
# The variables warm_from, warm_to, from, stop and to are times in milliseconds.
BEGIN {
    PARTS = split("query write read step", part_name, " ")
    worst[0] = worst[1] = 1e9
}

# Work is measured in native steps, so that it does not follow the machine's speed.
FNR == NR {
    if ($1 > warm_from && $1 <= warm_to) {
        warm_work += $3 * $4
        warm_time += $2
        for (i = 1; i <= PARTS; i++) {
            warm_part[i] += $(4 + i)
            warm_parts += $(4 + i)
        }
    }
    if ($1 > from && $1 <= to) {
        end[++ticks] = $1
        time[ticks] = $2
        work[ticks] = $3 * $4
    }
    next
}

{
    for (i = 1; i <= PARTS; i++) {
        if ($0 ~ "Visited\\." part_name[i] "[;: ]") {
            sampled_part[i] += $NF
            sampled_parts += $NF
        }
    }
}

END {
    speed = warm_work / warm_time
    for (last = 1; last <= ticks; last++) {
        lost += time[last] - work[last] / speed
        second_time = second_work = 0
        for (i = last; i >= 1 && second_time < 1e9; i--) {
            second_time += time[i]
            second_work += work[i]
        }
        throughput = 100 * second_work / second_time / speed
        if (second_time >= 1e9 && throughput < worst[end[last] > stop])
            worst[end[last] > stop] = throughput
    }
    for (i = 1; i <= PARTS; i++) {
        error = 100 * (sampled_part[i] / sampled_parts - warm_part[i] / warm_parts)
        if (error * error > worst_error * worst_error)
            worst_error = error < 0 ? -error : error
    }
    printf "%.3f %.1f %.1f %.1f\n", lost / 1e9, worst[0], worst[1], worst_error
}
