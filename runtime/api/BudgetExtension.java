package jtally;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/** Enforces {@link AllocationBudget}. It calls the method itself, since JUnit's own call allocates and runs only once. */
final class BudgetExtension implements InvocationInterceptor {
    @Override
    public void interceptTestMethod(Invocation<Void> invocation, ReflectiveInvocationContext<Method> call,
        ExtensionContext context) throws Throwable {
        invocation.skip();
        enforce(call);
    }

    @Override
    public void interceptTestTemplateMethod(Invocation<Void> invocation, ReflectiveInvocationContext<Method> call,
        ExtensionContext context) throws Throwable {
        invocation.skip();
        enforce(call);
    }

    @Override
    public <T> T interceptTestFactoryMethod(Invocation<T> invocation, ReflectiveInvocationContext<Method> call,
        ExtensionContext context) {
        throw new IllegalArgumentException("@AllocationBudget cannot measure dynamic tests. Use Allocations in each.");
    }

    private static void enforce(ReflectiveInvocationContext<Method> call) throws Throwable {
        Method method = call.getExecutable();
        AllocationBudget budget = method.getAnnotation(AllocationBudget.class);
        if (budget.bytes() == Long.MAX_VALUE && budget.objects() == Long.MAX_VALUE) {
            throw new IllegalArgumentException("@AllocationBudget needs bytes, objects or both");
        }
        Measurer measurer = Allocations.afterWarmUp(budget.warmUp());
        measurer = budget.allThreads() ? measurer.onAllThreads() : measurer;
        Object test = call.getTarget().orElse(null);
        Object[] arguments = call.getArguments().toArray();
        method.setAccessible(true);
        Measurement found;
        try {
            found = measurer.measure(() -> method.invoke(test, arguments));
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
        }
        measurer.check(budget.bytes(), budget.objects(), withoutReflection(found));
    }

    // What reflection allocates for the call is charged to this class.
    private static Measurement withoutReflection(Measurement found) {
        List<Site> sites = new ArrayList<>(found.sites());
        sites.removeIf(site -> site.method().startsWith(BudgetExtension.class.getName()));
        return new Measurement(sites);
    }
}
