package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import io.github.redislock.internal.transport.redis.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** Asks questions on a connection that is being set up. Every method blocks, and throws if there is no answer. */
@RequiredArgsConstructor
final class Questions {

    private static final int MAX_ROUNDS = 8;
    private static final long PATIENCE_NANOS = MILLISECONDS.toNanos(100);

    final Connection connection;

    private final Scheduler scheduler;
    private final Duration timeout;

    private long roundTripNanos;

    Reply ask(Request request) {
        long askedAt = scheduler.now();
        Reply reply = connection.exchange(timeout, request).get(0);
        roundTripNanos = scheduler.now() - askedAt;
        return reply;
    }

    /** Through a factory, each that is sent side by side takes one of the application's connections. So few are. */
    List<Reply> ask(Stream<Request> requests) {
        List<Request> all = requests.toList();
        int width = connection.isOwnSocket()
                ? all.size()
                : (int) Math.min(Connection.MAX_SIDE_BY_SIDE, 1 + all.size() * roundTripNanos / PATIENCE_NANOS);
        List<Reply> replies = new ArrayList<>();
        for (int from = 0; from < all.size(); from += width) {
            replies.addAll(connection.exchange(
                    timeout,
                    all.subList(from, Math.min(all.size(), from + width)).toArray(Request[]::new)));
        }
        return replies;
    }

    /** Sends the script's text only if the server lacks it, which is for those that run again and again. */
    Reply run(Script script, List<byte[]> keys, Object... arguments) {
        return script.run(this::ask, keys, Request.bytesOfEach(arguments));
    }

    /** Kvrocks has a cache of scripts for each worker, and the connections of a pool are spread over those. */
    boolean lacksInSomeCache(Script script, byte[] route) {
        return !connection.isOwnSocket()
                && sideBySide(script.call(false, List.of(route), Script.DO_NOTHING)).stream()
                        .anyMatch(Reply::lacksScript);
    }

    /** Returns whether any lacked it. */
    boolean loadInEveryCache(Script script, byte[] route) {
        int rounds = 0;
        for (; rounds < MAX_ROUNDS && lacksInSomeCache(script, route); rounds++) {
            sideBySide(script.call(true, List.of(route), Script.DO_NOTHING));
        }
        return rounds > 0;
    }

    private List<Reply> sideBySide(Request request) {
        return connection.exchange(
                timeout,
                Collections.nCopies(2 * Connection.MAX_SIDE_BY_SIDE, request).toArray(Request[]::new));
    }
}
