package io.github.redislock.redis;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lets a thread that knows it has several operations to submit keep the first from going out alone. */
final class Cork {

    private static final ThreadLocal<@Nullable List<Shard>> DEFERRED = new ThreadLocal<>();

    private Cork() {}

    static void during(Runnable submissions) {
        List<Shard> outer = DEFERRED.get();
        List<Shard> shards = new ArrayList<>(2);
        DEFERRED.set(shards);
        try {
            submissions.run();
        } finally {
            DEFERRED.set(outer);
            shards.forEach(Shard::flush);
        }
    }

    /** Tells whether the shard will be flushed later. */
    static boolean defers(Shard shard) {
        List<Shard> shards = DEFERRED.get();
        return shards != null && shards.add(shard);
    }
}
