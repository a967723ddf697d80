package jtally;

import java.util.Locale;

/** The objects of one type that one line of the program allocated, itself or through one place in a library. */
public final class Site {
    private final long objects;
    private final long bytes;
    private final String type;
    private final String allocatedIn;
    private final String method;
    private final int line;

    Site(String[] fields) {
        objects = Long.parseLong(fields[0]);
        bytes = Long.parseLong(fields[1]);
        type = fields[2];
        allocatedIn = place(fields[3], Integer.parseInt(fields[4]));
        int charged = fields[5].isEmpty() ? 3 : 5;
        method = fields[charged];
        line = Integer.parseInt(fields[charged + 1]);
    }

    public long objects() {
        return objects;
    }

    public long bytes() {
        return bytes;
    }

    /** Such as {@code java.util.HashMap$Node[]}. */
    public String type() {
        return type;
    }

    /** The nearest method outside library code, as {@code pkg.Class.method}. */
    public String method() {
        return method;
    }

    /** The line in that method, or 0 if its class has no line numbers. */
    public int line() {
        return line;
    }

    /** Where the object itself is made, which may be in a library: {@code pkg.Class.method:LINE}, or with no line. */
    public String allocatedIn() {
        return allocatedIn;
    }

    @Override
    public String toString() {
        String charged = place(method, line);
        String inside = charged.equals(allocatedIn) ? "" : " (in " + allocatedIn + ")";
        return charged + ": " + amounts(bytes, objects) + " of " + type + inside;
    }

    static int largestFirst(Site one, Site other) {
        int bySize = Long.compare(other.bytes, one.bytes);
        return bySize != 0 ? bySize : one.toString().compareTo(other.toString());
    }

    static String amounts(long bytes, long objects) {
        return amount(bytes, "byte") + " in " + amount(objects, "object");
    }

    static String amount(long count, String unit) {
        return String.format(Locale.ROOT, "%,d %s%s", count, unit, count == 1 ? "" : "s");
    }

    private static String place(String method, int line) {
        return line == 0 ? method : method + ":" + line;
    }
}
