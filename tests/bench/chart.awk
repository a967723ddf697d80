# Draws the steady-state cells of medians.awk as SVG: a bar for each geometric mean and a dot for each workload.
BEGIN {
    FS = "\t"
    WIDTH = 760
    LEFT = 220
    RIGHT = 690
    LOWEST = 0.8
    HIGHEST = 2
    ROW = 20
}

function x_of(ratio) {
    ratio = ratio < LOWEST ? LOWEST : ratio > HIGHEST ? HIGHEST : ratio
    return LEFT + (RIGHT - LEFT) * (ratio - LOWEST) / (HIGHEST - LOWEST)
}

function label(x, y, anchor, text) {
    return sprintf("<text x='%d' y='%d' text-anchor='%s'>%s</text>\n", x, y, anchor, text)
}

sub(/: steady-state.*/, "", $1) {
    if (!(($1, $3) in y_of)) {
        if ($1 != jdk) {
            jdk = $1
            bottom += ROW / 2
            labels = labels label(10, 54 + bottom + ROW, "start", "<tspan font-weight='bold'>" jdk "</tspan>")
        }
        bottom += ROW
        y_of[$1, $3] = 50 + bottom
    }
    y = y_of[$1, $3]
    if ($2 ~ /geometric mean/) {
        from = x_of($4 < 1 ? $4 : 1)
        bars = bars sprintf("<rect x='%.1f' y='%d' width='%.1f' height='14' fill='%s'/>\n", from, y - 7,
                            x_of($4 < 1 ? 1 : $4) - from + 1, $3 ~ /again|JFR|Google|async|baseline/ ? "#b8bec6" : "#6fa8dc")
        labels = labels label(LEFT - 8, y + 4, "end", $3) label(WIDTH - 15, y + 4, "end", sprintf("%.2f", $4))
    } else {
        dots = dots sprintf("<circle cx='%.1f' cy='%d' r='2.5' fill-opacity='0.6'/>\n", x_of($4), y)
    }
}

END {
    printf "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d'", WIDTH, bottom + 70
    print " font-family='sans-serif' font-size='12' fill='#1f2328'>\n<rect width='100%' height='100%' fill='white'/>"
    printf "%s", label(10, 22, "start", "Steady-state time against no agent. Bars: geometric means. Dots: workloads.")
    for (tick = LOWEST; tick < HIGHEST + 0.01; tick += 0.2) {
        printf "<path d='M%.1f 60V%d' stroke='#d8dce0'/>\n", x_of(tick), bottom + 62
        printf "%s", label(x_of(tick), 54, "middle", sprintf(tick > HIGHEST - 0.01 ? "%.1f or more" : "%.1f", tick))
    }
    print bars dots labels "</svg>"
}
