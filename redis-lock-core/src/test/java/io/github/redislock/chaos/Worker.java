package io.github.redislock.chaos;

import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.Lease;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockLostException;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.ChildJvm;
import io.github.redislock.testkit.RedisServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** A process that takes every kind of lock on a few keys for ever, and prints what it held. */
final class Worker {

    static final Duration LEASE = ofSeconds(1);
    private static final long EXPIRY_MILLIS = 800;
    static final List<String> KEYS = List.of("a", "b", "slow", "document", "pool", "named");

    private Worker() {}

    /**
     * Takes the stack, the deployment, a seed, whether to break the lock by believing that a lease never ends, and for
     * each server its port and that of this worker's relay to it.
     */
    public static void main(String[] arguments) {
        ChildJvm.exitWithParent();
        LockSettings settings = LockSettings.defaults().withLease(LEASE).withCommandTimeout(ofMillis(600));
        Map<Integer, Integer> detours = new HashMap<>();
        for (int i = 4; i < arguments.length; i += 2) {
            detours.put(Integer.valueOf(arguments[i]), Integer.valueOf(arguments[i + 1]));
        }
        Endpoint endpoint = new Endpoint(
                Deployment.valueOf(arguments[1])
                        .configuration(Stream.iterate(4, i -> i < arguments.length, i -> i + 2)
                                .map(i -> RedisServer.HOST + ":" + arguments[i])
                                .toList()),
                null,
                false,
                detours);
        RedisLock lock = start(Stack.valueOf(arguments[0]), endpoint, settings);
        boolean broken = Boolean.parseBoolean(arguments[3]);
        inParallel(6, thread -> {
            Random random = new Random(Long.parseLong(arguments[2]) * 31 + thread);
            while (true) {
                switch (thread == 0 ? 7 : random.nextInt(7)) {
                    case 0 -> hold(lock.mutex("a"), 1, 0, broken);
                    case 1 -> hold(lock.mutex("b").expiringAfter(LEASE), 1, 0, broken);
                    case 2 -> hold(lock.allOf(List.of("a", "b")), 1, 0, broken);
                    case 3 -> hold(lock.shared("document"), Integer.MAX_VALUE, 1, broken);
                    case 4 -> hold(lock.mutex("document"), 1, 0, broken);
                    case 5 -> hold(lock.semaphore("pool", 2), 2, 1, broken);
                    case 6 -> holdById(lock, random.nextBoolean() ? "b" : "named", arguments[2] + " " + thread);
                    default -> hold(lock.mutex("slow"), 1, random.nextInt(700), broken);
                }
            }
        });
    }

    /** Spring's Jedis factory does not start while the Sentinels or the Cluster cannot be reached. */
    private static RedisLock start(Stack stack, Endpoint endpoint, LockSettings settings) {
        while (true) {
            try {
                return new Rig().newcomer(stack, endpoint, settings);
            } catch (RuntimeException unreachable) {
                LockSupport.parkNanos(100_000_000);
            }
        }
    }

    private static void hold(Lockable lockable, int capacity, int millis, boolean broken) {
        long askedAt = System.nanoTime();
        try {
            lockable.run(ofMillis(300), lease -> {
                long from = System.nanoTime();
                long to = 0;
                // Each moment is read first, so the lease was valid then if it still is afterwards.
                for (long now = from; broken || lease.isHeld(); now = System.nanoTime()) {
                    to = now;
                    if (now - from >= MILLISECONDS.toNanos(millis)) {
                        break;
                    }
                    report(lease, capacity, askedAt, from, to, 0);
                    LockSupport.parkNanos(MILLISECONDS.toNanos(Math.min(millis, 20)));
                }
                if (to != 0) {
                    report(lease, capacity, askedAt, from, to, System.nanoTime());
                }
            });
        } catch (LockBusyException | LockUnavailableException | LockLostException expected) {
            // Faults are meant to cause these. What counts is what the holder believed meanwhile.
        }
    }

    /** A thread always gives the same id, so a late or repeated release could free its next lock. */
    private static void holdById(RedisLock lock, String key, String id) {
        long askedAt = System.nanoTime();
        long endsAt = askedAt + MILLISECONDS.toNanos(EXPIRY_MILLIS);
        try {
            if (lock.tryLock(key, id, EXPIRY_MILLIS)) {
                long from = System.nanoTime();
                LockSupport.parkNanos(100_000);
                long to = Math.min(endsAt, System.nanoTime());
                if (from < to) {
                    System.out.println(new Tenure(key, 1, 0, askedAt, from, to, 0).line());
                }
                lock.releaseLock(key, id);
            }
        } catch (LockUnavailableException expected) {
            LockSupport.parkNanos(10_000_000);
        }
    }

    private static void report(Lease lease, int capacity, long askedAt, long from, long to, long wroteAt) {
        lease.fencingTokens()
                .forEach((key, token) ->
                        System.out.println(new Tenure(key, capacity, token, askedAt, from, to, wroteAt).line()));
    }
}
