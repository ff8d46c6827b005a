package io.github.redislock.internal.transport;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lets a thread that knows it has several operations to submit keep the first from going out alone. */
final class FlushScope {

    private static final ThreadLocal<@Nullable List<CommandBatcher>> DEFERRED = new ThreadLocal<>();

    private FlushScope() {}

    static void during(Runnable submissions) {
        List<CommandBatcher> outer = DEFERRED.get();
        List<CommandBatcher> batchers = new ArrayList<>(2);
        DEFERRED.set(batchers);
        try {
            submissions.run();
        } finally {
            DEFERRED.set(outer);
            batchers.forEach(CommandBatcher::flush);
        }
    }

    /** Tells whether the shard will be flushed later. */
    static boolean defers(CommandBatcher batcher) {
        List<CommandBatcher> batchers = DEFERRED.get();
        return batchers != null && batchers.add(batcher);
    }
}
