package io.github.redislock.annotation;

import io.github.redislock.Lease;
import io.github.redislock.Limits;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** Gives the body of a {@link RedisLocked} method its lease. */
public final class CurrentLease {

    /** The method is null where the stack cannot tell of calls past a proxy: in a test, and in a coroutine. */
    record Call(@Nullable LockedMethod method, Lease lease) {}

    private static final ThreadLocal<@Nullable Call> CURRENT = new ThreadLocal<>();

    private CurrentLease() {}

    /**
     * Returns the lease of the innermost annotated method running on this thread. A method that returns a future or a
     * publisher must ask before it returns. A coroutine may ask at any time.
     *
     * @throws IllegalStateException if there is none, or if that method was called past its proxy
     */
    public static Lease get() {
        Call call = CURRENT.get();
        if (call == null || (call.method() != null && SelfCalls.occurredUnder(call.method()))) {
            throw new IllegalStateException(
                    "No @RedisLocked lock covers this call. The annotation works only on a Spring "
                            + "bean called through its proxy: not through 'this', on an object made with 'new', or on another thread. "
                            + "In a unit test, use CurrentLease.runWith");
        }
        return call.lease();
    }

    /** For unit tests: runs code that calls {@link #get} with no Spring and no proxy, and gives it this lease. */
    public static void runWith(Lease lease, Runnable body) {
        callWith(lease, () -> {
            body.run();
            return lease;
        });
    }

    /** Does the same as {@link #runWith}, for code with a result. */
    public static <T extends @Nullable Object> T callWith(Lease lease, Supplier<T> body) {
        Call outer = swap(new Call(null, Limits.present("lease", lease)));
        try {
            return body.get();
        } finally {
            swap(outer);
        }
    }

    /** The call is null for a method that runs with no lock, which must not see its caller's lease. */
    static @Nullable Object proceed(@Nullable Call call, MethodInvocation invocation) throws Throwable {
        Call outer = swap(call);
        try {
            return invocation.proceed();
        } finally {
            swap(outer);
        }
    }

    static @Nullable Call swap(@Nullable Call call) {
        Call before = CURRENT.get();
        CURRENT.set(call);
        return before;
    }
}
