package io.github.redislock.chaos;

import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.Lease;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Disguise;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.testkit.ChildJvm;
import io.github.redislock.testkit.RedisServer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** A process that takes every kind of lock on a few keys for ever, and prints what it held and what it lost. */
@RequiredArgsConstructor
final class Worker {

    enum Role {
        /** It starts together with the servers, and says so. */
        FOUNDER,
        /** It takes the place of a worker that was killed. */
        REPLACEMENT,
        /** A founder that believes that a lease never ends, though its leases are shorter than a pause. */
        BROKEN
    }

    /** Seldom busy, and spread over all shards, so that they show whether a worker can lock at all. */
    static final List<String> SPREAD = numbered("spread", 16);

    /** Held for seconds, across faults. There are fewer than threads that want them, so each has a rival. */
    private static final List<String> KEPT = numbered("kept", 6);

    static final List<String> KEYS = Stream.of(
                    List.of("a", "b", "slow", "document", "pool", "named", "job"), SPREAD, KEPT)
            .flatMap(List::stream)
            .toList();

    private static final int FIRST_PORT = 4;

    private final RedisLock lock;
    private final Profile profile;
    private final boolean broken;

    /** Takes the profile, the deployment, a seed, the role, and for each server its port and that of the relay to it. */
    public static void main(String[] arguments) {
        ChildJvm.exitWithParent();
        Profile profile = Profile.valueOf(arguments[0]);
        Role role = Role.valueOf(arguments[3]);
        LockSettings settings = LockSettings.defaults()
                .withLease(role == Role.BROKEN ? ofMillis(400) : profile.lease)
                .withApplicationName(profile.name())
                .withAssumeNewRedis(role != Role.REPLACEMENT);
        Map<Integer, Integer> detours = new HashMap<>();
        for (int i = FIRST_PORT; i < arguments.length; i += 2) {
            detours.put(Integer.valueOf(arguments[i]), Integer.valueOf(arguments[i + 1]));
        }
        Endpoint endpoint = new Endpoint(
                Deployment.valueOf(arguments[1])
                        .configuration(Stream.iterate(FIRST_PORT, i -> i < arguments.length, i -> i + 2)
                                .map(i -> RedisServer.HOST + ":" + arguments[i])
                                .toList()),
                null,
                false,
                detours);
        Worker worker = new Worker(start(profile, endpoint, settings), profile, role == Role.BROKEN);
        inParallel(10, thread -> {
            Random random = new Random(Long.parseLong(arguments[2]) * 31 + thread);
            while (true) {
                try {
                    worker.takeOne(thread, random, arguments[2] + " " + thread);
                } catch (RuntimeException unexpected) {
                    System.out.println("Exception in a worker: " + unexpected);
                }
                // Busy loops would starve the servers, which is an outage that no timeline shows.
                LockSupport.parkNanos(MILLISECONDS.toNanos(4));
            }
        });
    }

    private static List<String> numbered(String name, int count) {
        return IntStream.range(0, count).mapToObj(number -> name + number).toList();
    }

    /** Spring's Jedis factory does not start while the Sentinels or the Cluster cannot be reached. */
    private static RedisLock start(Profile profile, Endpoint endpoint, LockSettings settings) {
        while (true) {
            try {
                Rig rig = new Rig();
                // Outside a Cluster, this one takes the shorter way over Lettuce's shared connection.
                Disguise disguise = profile == Profile.PORTABLE_LETTUCE ? Disguise.REFRESH_SCOPE : Disguise.WRAPPER;
                return profile.portable
                        ? profile.stack.lock(disguise.template(rig, profile.stack.client, endpoint), settings)
                        : rig.newcomer(profile.stack, endpoint, settings);
            } catch (RuntimeException unreachable) {
                LockSupport.parkNanos(100_000_000);
            }
        }
    }

    private void takeOne(int thread, Random random, String id) {
        switch (thread) {
            case 0, 1 -> hold(lock.mutex(KEPT.get(random.nextInt(KEPT.size()))), 1, 2000 + random.nextInt(14_000));
            case 2 -> hold(lock.mutex("slow"), 1, random.nextInt(700));
            // It expires within a grace. A longer one is not protected once its process is dead or cut off.
            case 3 -> holdById("job", id, 6000, random.nextInt(5000));
            case 4, 5 -> hold(lock.mutex(SPREAD.get(random.nextInt(SPREAD.size()))), 1, 0);
            case 6 -> burst(random.nextInt(32));
            default -> contend(random, id);
        }
    }

    /** Asks for many keys of one slot at once. They travel in batches, which makes a long run affordable. */
    private void burst(int group) {
        long askedAt = System.nanoTime();
        numbered("{burst" + group + "}", 64).stream()
                .map(key -> lock.mutex(key).acquireAsync(ofMillis(300)).thenAccept(handle -> letGo(handle, askedAt)))
                .toList()
                .forEach(Worker::awaitOutcome);
    }

    private void letGo(LockHandle handle, long askedAt) {
        long now = System.nanoTime();
        try (handle) {
            if (handle.isHeld()) {
                report(handle, 1, askedAt, now, now, System.nanoTime());
            }
        } catch (LockLostException lost) {
            System.out.println(new Loss(profile, askedAt, now, System.nanoTime(), "" + lost.getMessage()).line());
        }
    }

    private static void awaitOutcome(CompletableFuture<Void> attempt) {
        try {
            attempt.join();
        } catch (CompletionException failed) {
            if (!(failed.getCause() instanceof LockBusyException
                    || failed.getCause() instanceof LockUnavailableException)) {
                throw failed;
            }
        }
    }

    private void contend(Random random, String id) {
        switch (random.nextInt(7)) {
            case 0 -> hold(lock.mutex("a"), 1, 0);
            case 1 -> hold(lock.mutex("b").expiringAfter(profile.lease), 1, 0);
            case 2 -> hold(lock.allOf(List.of("a", "b")), 1, 0);
            case 3 -> hold(lock.shared("document"), Integer.MAX_VALUE, 1);
            case 4 -> hold(lock.mutex("document"), 1, 0);
            case 5 -> hold(lock.semaphore("pool", 2), 2, 1);
            default -> holdById(random.nextBoolean() ? "b" : "named", id, 800, 0);
        }
    }

    private void hold(Lockable lockable, int capacity, int millis) {
        long askedAt = System.nanoTime();
        AtomicLong heldAt = new AtomicLong(askedAt);
        AtomicLong toldAt = new AtomicLong();
        try {
            lockable.run(ofMillis(300), lease -> {
                long from = System.nanoTime();
                // Each moment is read first, so the lease was valid then if it still is afterwards.
                for (long now = from; broken || lease.isHeld(); now = System.nanoTime()) {
                    heldAt.set(now);
                    if (now - from >= MILLISECONDS.toNanos(millis)) {
                        break;
                    }
                    report(lease, capacity, askedAt, from, now, 0);
                    LockSupport.parkNanos(MILLISECONDS.toNanos(Math.min(millis, 40)));
                }
                toldAt.set(lease.isHeld() ? 0 : System.nanoTime());
                if (heldAt.get() >= from) {
                    report(lease, capacity, askedAt, from, heldAt.get(), System.nanoTime());
                }
            });
        } catch (LockLostException lost) {
            toldAt.compareAndSet(0, System.nanoTime());
            System.out.println(new Loss(profile, askedAt, heldAt.get(), toldAt.get(), "" + lost.getMessage()).line());
        } catch (LockBusyException | LockUnavailableException expected) {
            // Faults are meant to cause these.
        }
    }

    /** A thread always gives the same id, so a late or repeated release could free its next lock. */
    private void holdById(String key, String id, long expiryMillis, int millis) {
        long askedAt = System.nanoTime();
        long endsAt = askedAt + MILLISECONDS.toNanos(expiryMillis);
        try {
            if (lock.tryLock(key, id, expiryMillis)) {
                long from = System.nanoTime();
                LockSupport.parkNanos(100_000 + MILLISECONDS.toNanos(millis));
                long to = Math.min(endsAt, System.nanoTime());
                if (from < to) {
                    System.out.println(new Tenure(key, 1, 0, askedAt, from, to, 0).line());
                }
                lock.releaseLock(key, id);
            } else if (millis > 0) {
                LockSupport.parkNanos(MILLISECONDS.toNanos(50));
            }
        } catch (LockUnavailableException expected) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(50));
        }
    }

    private static void report(Lease lease, int capacity, long askedAt, long from, long to, long wroteAt) {
        lease.fencingTokens()
                .forEach((key, token) ->
                        System.out.println(new Tenure(key, capacity, token, askedAt, from, to, wroteAt).line()));
    }
}
