package jtally;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** The link to java.lang.JTallyMeter, which the agent defines. That class states the protocol. */
final class Meter {
    private static final String HOW_TO_ADD = "Start the JVM that runs the tests with the flag that `jtally agentpath"
        + " file=` prints: -agentpath:/path/to/libjtally.so=file=\n"
        + "  Maven:  mvn test -DargLine=-agentpath:/path/to/libjtally.so=file=\n"
        + "  Gradle: test { jvmArgs(\"-agentpath:/path/to/libjtally.so=file=\") }";

    private static volatile Meter connected;

    private final Class<?> agentClass;
    private final Function<Runnable, byte[]> measuring;
    private final Consumer<Boolean> pausing;

    @SuppressWarnings("unchecked")
    private Meter(Object agent) {
        agentClass = agent.getClass();
        measuring = (Function<Runnable, byte[]>) agent;
        pausing = (Consumer<Boolean>) agent;
    }

    // A failure is not remembered, since the agent can be attached later.
    static Meter connect() {
        if (connected == null) {
            try {
                connected = new Meter(Class.forName("java.lang.JTallyMeter").getConstructor().newInstance());
            } catch (ReflectiveOperationException missing) {
                throw new IllegalStateException("The jtally agent is not loaded. " + HOW_TO_ADD);
            }
        }
        return connected;
    }

    /** Null until the first measurement. */
    static Meter ifConnected() {
        return connected;
    }

    @SuppressWarnings("unchecked")
    private Function<Runnable, byte[]> measuringAllThreads() {
        try {
            return (Function<Runnable, byte[]>) agentClass.getConstructor(boolean.class).newInstance(true);
        } catch (ReflectiveOperationException missing) {
            throw new IllegalStateException("This jtally agent is too old to measure all threads.", missing);
        }
    }

    void pause() {
        pausing.accept(Boolean.TRUE);
    }

    void resume() {
        pausing.accept(Boolean.FALSE);
    }

    Measurement measure(Block<?> block, boolean allThreads) {
        introduceProbes(block.getClass().getClassLoader());
        byte[] encoded = (allThreads ? measuringAllThreads() : measuring).apply(new Runner(block));
        if (encoded == null) {
            throw new IllegalStateException("The jtally agent has stopped or is out of memory. " + HOW_TO_ADD);
        }
        List<Site> sites = new ArrayList<>();
        for (String row : new String(encoded, StandardCharsets.UTF_8).split("\n")) {
            if (!row.isEmpty()) {
                sites.add(new Site(row.split("\t")));
            }
        }
        return new Measurement(sites);
    }

    // Otherwise the first probe to run under this loader would ask it for the class, and the loader would allocate.
    private static void introduceProbes(ClassLoader loader) {
        try {
            Class.forName("java.lang.JTally", false, loader);
        } catch (ClassNotFoundException hidden) {
            throw new IllegalStateException("The block's class loader hides java.lang.JTally", hidden);
        }
    }

    private static final class Runner implements Runnable {
        private final Block<RuntimeException> block;

        // The public methods declare the block's own exception.
        @SuppressWarnings("unchecked")
        Runner(Block<?> block) {
            this.block = (Block<RuntimeException>) block;
        }

        @Override
        public void run() {
            block.run();
        }
    }
}
