package io.github.redislock.internal.transport.batch;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lets a thread that knows it has several operations to submit keep the first from going out alone. */
public final class FlushScope {

    private static final ThreadLocal<@Nullable List<Runnable>> DEFERRED = new ThreadLocal<>();

    private FlushScope() {}

    public static void during(Runnable submissions) {
        List<Runnable> outer = DEFERRED.get();
        List<Runnable> flushes = new ArrayList<>(2);
        DEFERRED.set(flushes);
        try {
            submissions.run();
        } finally {
            DEFERRED.set(outer);
            flushes.forEach(Runnable::run);
        }
    }

    /** Tells whether the flush will be done later. */
    static boolean defers(Runnable flush) {
        List<Runnable> flushes = DEFERRED.get();
        return flushes != null && flushes.add(flush);
    }
}
