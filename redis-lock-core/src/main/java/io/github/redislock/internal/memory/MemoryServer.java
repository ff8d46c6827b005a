package io.github.redislock.internal.memory;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** The keys that several in-memory locks share, as processes share a Redis. */
public final class MemoryServer {

    /** A command on one key. What it adds to {@code afterwards} runs once the monitor has been left. */
    interface Command<T> {

        T run(Key key, long now, List<Runnable> afterwards);
    }

    private static final int FIRST_SWEEP = 1024;

    public final SkippableClock clock = new SkippableClock();

    /** Starts at the time in microseconds, as with Redis, so that tokens still rise when the application restarts. */
    private final AtomicLong tokens = new AtomicLong(System.currentTimeMillis() * 1000);

    @GuardedBy("this")
    private final Map<String, Key> keys = new HashMap<>();

    @GuardedBy("this")
    private int sweepAt = FIRST_SWEEP;

    /** Takes a key from its holders, tells them and wakes its waiters. Returns whether it had any. */
    public boolean revoke(String name) {
        return run(name, (key, now, afterwards) -> {
            boolean held = !key.holders.isEmpty();
            key.holders.values().stream()
                    .map(Key.Holder::process)
                    .distinct()
                    .forEach(holder -> afterwards.add(() -> holder.tellOfLoss(name)));
            key.holders.clear();
            wake(name, key, afterwards);
            return held;
        });
    }

    <T> T run(String name, Command<T> command) {
        List<Runnable> afterwards = new ArrayList<>(0);
        T result;
        synchronized (this) {
            long now = clock.now();
            if (keys.size() >= sweepAt) {
                keys.values().removeIf(key -> !key.isInUse(now));
                sweepAt = FIRST_SWEEP + 2 * keys.size();
            }
            Key key = keys.computeIfAbsent(name, unused -> new Key());
            key.isInUse(now);
            result = command.run(key, now, afterwards);
            if (key.holders.isEmpty() && key.queue.isEmpty()) {
                keys.remove(name);
            }
        }
        afterwards.forEach(Runnable::run);
        return result;
    }

    long reserveTokens(int count) {
        return tokens.getAndAdd(count);
    }

    public synchronized List<String> names() {
        return keys.keySet().stream().sorted().toList();
    }

    static void wake(String name, Key key, List<Runnable> afterwards) {
        if (!key.queue.isEmpty()) {
            key.nextInLine().forEach(waiter -> afterwards.add(() -> waiter.wake(name)));
        }
    }
}
