# Holds the lines that a profile charges against those of real stack traces. The first file is from
# fixtures/oracle/stack_oracle.c, and the second has the same columns, spelt as in a profile.
#
# The JVM makes some objects that no probe sees, so the oracle may have more on a line. A profile that has more has
# charged an object to a line that did not allocate it. This prints each such line, and then the two totals.
BEGIN {
    FS = OFS = "\t"
    split("Z boolean B byte C char S short I int J long F float D double", words, " ")
    for (i = 1; i < 16; i += 2) primitive[words[i]] = words[i + 1]
}

# Addresses and serial numbers are no part of a name in a profile.
function steady(name) {
    sub(/[.\/](0x[0-9a-f]+|[0-9]+);/, ";", name)
    gsub(/\//, ".", name)
    return name
}

function without_numbers(name) {
    sub(/\$\$Lambda\$[0-9]+/, "$$Lambda", name)
    sub(/\$Proxy[0-9]+/, "$Proxy", name)
    sub(/Accessor[0-9]+/, "Accessor", name)
    sub(/jdk\.proxy[0-9]+/, "jdk.proxy", name)
    sub(/jdk\.MHProxy[0-9]+/, "jdk.MHProxy", name)
    return name
}

function type_name(signature,    brackets) {
    for (brackets = ""; signature ~ /^\[/; brackets = brackets "[]") signature = substr(signature, 2)
    if (signature in primitive) return primitive[signature] brackets
    signature = steady(signature)
    return substr(signature, 2, length(signature) - 2) brackets
}

function method_name(signature) {
    signature = substr(steady(signature), 2)
    sub(/;/, ".", signature)
    return signature
}

NR == FNR {
    real[without_numbers(type_name($2)), without_numbers(method_name($3)), $4] += $1
    if (!$5) real_total += $1
    next
}

{
    sub(/\(.*/, "", $3)
    charged[without_numbers($2), without_numbers($3), $4] += $1
}

END {
    for (key in charged) {
        excess = charged[key] - real[key]
        agreed += excess > 0 ? real[key] : charged[key]
        if (excess > 0) {
            split(key, part, SUBSEP)
            print "wrong", excess, part[2] ":" part[3] " is charged " charged[key] " of " part[1] " and made " real[key] + 0
        }
    }
    print "agreed", agreed + 0
    print "real", real_total + 0
}
