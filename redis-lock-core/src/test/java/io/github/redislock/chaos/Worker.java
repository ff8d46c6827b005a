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
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** A process that takes every kind of lock on a few keys for ever, and prints what it held. */
final class Worker {

    static final String READY = "READY";
    static final Duration LEASE = ofSeconds(1);
    static final List<String> KEYS = List.of("a", "b", "slow", "document", "pool");

    private Worker() {}

    /** Takes the stack, the port, a seed, and whether to break the lock by believing that a lease never ends. */
    public static void main(String[] arguments) {
        ChildJvm.exitWithParent();
        LockSettings settings = LockSettings.defaults().withLease(LEASE).withCommandTimeout(ofMillis(600));
        RedisLock lock =
                new Rig().lock(Stack.valueOf(arguments[0]), Endpoint.at(Integer.parseInt(arguments[1])), settings);
        boolean broken = Boolean.parseBoolean(arguments[3]);
        System.out.println(READY);
        inParallel(6, thread -> {
            Random random = new Random(Long.parseLong(arguments[2]) * 31 + thread);
            while (true) {
                switch (thread == 0 ? 6 : random.nextInt(6)) {
                    case 0 -> hold(lock.mutex("a"), 1, 0, broken);
                    case 1 -> hold(lock.mutex("b").expiringAfter(LEASE), 1, 0, broken);
                    case 2 -> hold(lock.allOf(List.of("a", "b")), 1, 0, broken);
                    case 3 -> hold(lock.shared("document"), Integer.MAX_VALUE, 1, broken);
                    case 4 -> hold(lock.mutex("document"), 1, 0, broken);
                    case 5 -> hold(lock.semaphore("pool", 2), 2, 1, broken);
                    default -> hold(lock.mutex("slow"), 1, random.nextInt(700), broken);
                }
            }
        });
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

    private static void report(Lease lease, int capacity, long askedAt, long from, long to, long wroteAt) {
        lease.fencingTokens()
                .forEach((key, token) ->
                        System.out.println(new Tenure(key, capacity, token, askedAt, from, to, wroteAt).line()));
    }
}
