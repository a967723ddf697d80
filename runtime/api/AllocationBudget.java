package jtally;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Fails a JUnit 5 test whose method allocates more than this. Give {@code bytes}, {@code objects} or both. Only this
 * annotation needs JUnit; the rest of the jar works without.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@ExtendWith(BudgetExtension.class)
public @interface AllocationBudget {
    long bytes() default Long.MAX_VALUE;

    long objects() default Long.MAX_VALUE;

    /** How often the method runs before the run that is measured, with no {@code @BeforeEach} in between. */
    int warmUp() default 1;

    /** See {@link Measurer#onAllThreads}. */
    boolean allThreads() default false;
}
