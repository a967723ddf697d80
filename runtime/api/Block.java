package jtally;

/**
 * Code to measure.
 *
 * @param <E> the checked exception that it throws, if any
 */
@FunctionalInterface
public interface Block<E extends Throwable> {
    void run() throws E;
}
