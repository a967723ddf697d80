import java.lang.instrument.Instrumentation;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The program behind {@code jtally selftest}. It runs the checks named, and prints what each must have been charged
 * as {@code expect CHECK LOCATION TYPE OBJECTS BYTES}. Sizes come from the JVM, for which it is also a Java agent.
 */
public final class Selftest {
    /** Enough for each check to run interpreted, then under C1, then under C2. */
    private static final int ROUNDS = 34_000;
    private static final int THREADS = 4;
    /** The array lengths that are tried. It divides ROUNDS. */
    static final int LENGTHS = 17;

    private static final Map<String, Check> CHECKS = new LinkedHashMap<>();
    private static Instrumentation instrumentation;

    private interface Round {
        void run(int round) throws Exception;
    }

    private interface Check {
        void run(Expectations expect) throws Exception;
    }

    private static final class Expectations {
        private final String check;
        private String location;

        Expectations(String check) {
            this.check = check;
        }

        /** Runs the method of Allocations, and makes it the location of the expectations that follow. */
        Expectations repeat(String method, Round round) throws Exception {
            for (int i = 0; i < ROUNDS; i++) {
                round.run(i);
            }
            return at("Allocations." + method);
        }

        Expectations at(String newLocation) {
            location = newLocation;
            return this;
        }

        /** Each round allocates one object like each sample. They are of one type. */
        Expectations each(Object... samples) {
            return times(ROUNDS, samples);
        }

        Expectations times(long times, Object... samples) {
            long bytes = Arrays.stream(samples).mapToLong(instrumentation::getObjectSize).sum();
            String type = samples[0].getClass().getTypeName().replaceFirst("(\\$\\$Lambda).*", "$1");
            System.out.println(String.join(" ", "expect", check, location, type, Long.toString(times * samples.length),
                Long.toString(times * bytes)));
            return this;
        }
    }

    private Selftest() {
    }

    private static void addObjectChecks() {
        Object item = Allocations.ITEM;
        CHECKS.put("new", expect -> expect.repeat("objects", Allocations::objects).each(item, item));
        CHECKS.put("boxing", expect -> expect.repeat("boxing", Allocations::boxing).each(1000).each(1000L));
        CHECKS.put("strings", expect -> expect.repeat("strings", Allocations::strings)
            .each(new StringBuilder()).each("", ""));
        CHECKS.put("reflection", expect -> expect.repeat("reflection", Allocations::reflection).each(item));
        CHECKS.put("clone", expect -> expect.repeat("clones", Allocations::clones).each((Object) Allocations.ITEMS)
            .at("Allocations$Item.clone").each(item));
        CHECKS.put("deserialisation", expect -> {
            Allocations.serialise(ROUNDS);
            expect.repeat("deserialisation", Allocations::deserialisation).each(item);
        });
        CHECKS.put("iterators", expect -> expect.repeat("iterators", Allocations::iterators)
            .each(Allocations.LIST.iterator()));
        CHECKS.put("try", expect -> expect.repeat("tryBlocks", Allocations::tryBlocks).each(item).each(new float[1])
            .each(Allocations.refused));
        CHECKS.put("lambdas", expect -> expect.repeat("lambdas", Allocations::lambdas).each(Allocations.sink));
        CHECKS.put("threads", Selftest::threads);
    }

    private static void threads(Expectations expect) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            threads.add(new Thread(() -> {
                for (int round = 0; round < ROUNDS; round++) {
                    Allocations.threads(round);
                }
            }));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        expect.at("Allocations.threads").times(THREADS * ROUNDS, Allocations.ITEM);
    }

    private static void addArrayChecks() {
        CHECKS.put("array-sizes", expect -> {
            expect.repeat("arraySizes", Allocations::arraySizes);
            for (Class<?> element : Arrays.asList(boolean.class, short.class, float.class, long.class,
                     Allocations.Item.class)) {
                Object[] samples = new Object[LENGTHS];
                Arrays.setAll(samples, length -> Array.newInstance(element, length));
                expect.times(ROUNDS / LENGTHS, samples);
            }
        });
        CHECKS.put("multi-arrays", expect -> expect.repeat("multiArrays", Allocations::multiArrays)
            .each((Object) new long[2][][]).times(2 * ROUNDS, (Object) new long[3][]).times(6 * ROUNDS, new long[4])
            .each((Object) new short[10][]));
        CHECKS.put("array-newinstance", expect -> expect.repeat("reflectiveArrays", Allocations::reflectiveArrays)
            .each((Object) new Allocations.Item[5]).each((Object) new double[2][]).each(new double[3], new double[3]));
        CHECKS.put("array-copies", expect -> expect.repeat("arrayCopies", Allocations::arrayCopies)
            .each(new Allocations.Item[7], new Allocations.Item[1]).each(new double[1], new double[9]));
    }

    private static void addCallerChecks() {
        Object list = Collections.singletonList(null);
        Map<Object, Object> map = new HashMap<>(Collections.singletonMap(list, list));
        Object node = map.entrySet().iterator().next();
        CHECKS.put("caller-direct", expect -> expect.repeat("directCaller", Allocations::directCaller).each(list));
        CHECKS.put("caller-deep", expect -> expect.repeat("deepCaller", Allocations::deepCaller).each(node));
        CHECKS.put("caller-interface", expect -> expect.repeat("interfaceCaller", Allocations::interfaceCaller)
            .each(node));
        CHECKS.put("caller-callback", expect -> expect.repeat("callbacks", Allocations::callbacks).each(node)
            .at("Allocations.calledBack").each(list));
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    /** With a name that is no check's, it runs nothing and prints {@code refuse MESSAGE}. */
    public static void main(String[] names) throws Exception {
        addObjectChecks();
        addArrayChecks();
        addCallerChecks();
        List<String> chosen = new ArrayList<>();
        for (String name : names) {
            chosen.add(name.toLowerCase(Locale.ROOT));
            if (!name.equalsIgnoreCase("all") && !CHECKS.containsKey(name.toLowerCase(Locale.ROOT))) {
                System.out.println("refuse no check is named '" + name + "'; they are " + String.join(", ", CHECKS.keySet()));
                return;
            }
        }
        for (Map.Entry<String, Check> check : CHECKS.entrySet()) {
            if (chosen.isEmpty() || chosen.contains("all") || chosen.contains(check.getKey())) {
                check.getValue().run(new Expectations(check.getKey()));
            }
        }
    }
}
