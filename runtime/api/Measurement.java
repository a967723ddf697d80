package jtally;

import java.util.Collections;
import java.util.List;

/** What a block allocated. */
public final class Measurement {
    private final List<Site> sites;
    private final long bytes;
    private final long objects;

    Measurement(List<Site> found) {
        found.sort(Site::largestFirst);
        sites = Collections.unmodifiableList(found);
        long allBytes = 0;
        long allObjects = 0;
        for (Site site : found) {
            allBytes += site.bytes();
            allObjects += site.objects();
        }
        bytes = allBytes;
        objects = allObjects;
    }

    public long bytes() {
        return bytes;
    }

    public long objects() {
        return objects;
    }

    /** The parts of the totals, largest in bytes first. */
    public List<Site> sites() {
        return sites;
    }

    /** The totals, then a line for each site. */
    @Override
    public String toString() {
        StringBuilder text = new StringBuilder(Site.amounts(bytes, objects));
        for (Site site : sites) {
            text.append("\n  ").append(site);
        }
        return text.toString();
    }
}
