import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntSupplier;

/**
 * The code that the selftest measures: each method is one round of a check, and the location that must be charged.
 * The methods hold no string constants, because the JVM would allocate those on their behalf.
 */
final class Allocations {
    static final class Item implements Cloneable, Serializable {
        private static final long serialVersionUID = 1;
        long value;

        @Override
        public Item clone() throws CloneNotSupportedException {
            return (Item) super.clone();
        }
    }

    static final class Refusing {
        Refusing() {
            refused = this;
            throw REFUSAL;
        }
    }

    static final Item ITEM = new Item();
    static final Item[] ITEMS = {ITEM, ITEM, ITEM};
    static final List<Item> LIST = new ArrayList<>(Arrays.asList(ITEMS));
    static final Map<Item, Object> MAP = new HashMap<>();
    private static final HashSet<Item> SET = new HashSet<>();
    private static final RuntimeException REFUSAL = new IllegalStateException();
    private static final Function<Item, Object> CALLBACK = Allocations::calledBack;
    private static final Constructor<?> CONSTRUCTOR = Item.class.getDeclaredConstructors()[0];
    private static final String WORD = String.valueOf("word"); // No compile-time constant.
    private static ObjectInputStream serialised;

    static volatile Object sink;
    static Refusing refused;

    private Allocations() {
    }

    static void objects(int round) {
        sink = new Item();
        // The JIT removes this one, and it counts all the same.
        ITEM.value += new Item().value;
    }

    static void boxing(int round) {
        sink = 1000 + round;
        sink = round & 63; // From the cache.
        Long removed = 1000L + round;
        ITEM.value += removed;
    }

    static void strings(int round) {
        sink = new StringBuilder().append(WORD).append(round).toString();
        sink = WORD.substring(1);
    }

    static void reflection(int round) throws ReflectiveOperationException {
        sink = CONSTRUCTOR.newInstance();
    }

    static void clones(int round) throws CloneNotSupportedException {
        sink = ITEM.clone();
        sink = ITEMS.clone();
    }

    static void serialise(int rounds) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            for (int i = 0; i < rounds; i++) {
                out.writeUnshared(ITEM);
            }
        }
        serialised = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray()));
    }

    static void deserialisation(int round) throws IOException, ClassNotFoundException {
        sink = serialised.readObject();
    }

    static void reflectiveArrays(int round) {
        sink = Array.newInstance(Item.class, 5);
        sink = Array.newInstance(double.class, 2, 3);
    }

    static void arraySizes(int round) {
        int length = round % Selftest.LENGTHS;
        sink = new boolean[length];
        sink = new short[length];
        sink = new float[length];
        sink = new long[length];
        sink = new Item[length];
    }

    static void multiArrays(int round) {
        sink = new long[2][3][4];
        sink = new short[10][];
    }

    static void arrayCopies(int round) {
        sink = Arrays.copyOf(ITEMS, 7);
        sink = Arrays.copyOfRange(ITEMS, 1, 2);
        sink = Arrays.copyOf(new double[1], 9);
    }

    static void iterators(int round) {
        for (Item item : LIST) {
            item.value++;
        }
    }

    static void tryBlocks(int round) {
        try {
            sink = new Refusing();
        } catch (IllegalStateException expected) {
            sink = new Item();
        } finally {
            sink = new float[1];
        }
        try {
            sink = new float[-1];
        } catch (NegativeArraySizeException expected) {
            sink = null;
        }
    }

    static IntSupplier lambdas(int round) {
        IntSupplier capturing = () -> round;
        sink = capturing;
        return capturing;
    }

    static void directCaller(int round) {
        sink = Collections.singletonList(ITEM);
    }

    static void deepCaller(int round) {
        SET.add(ITEM);
        SET.remove(ITEM);
    }

    static void interfaceCaller(int round) {
        MAP.put(ITEM, ITEM);
        MAP.remove(ITEM);
    }

    static void callbacks(int round) {
        MAP.computeIfAbsent(ITEM, CALLBACK);
        MAP.remove(ITEM);
    }

    private static Object calledBack(Item item) {
        return Collections.singletonList(item);
    }

    static void threads(int round) {
        sink = new Item();
    }
}
