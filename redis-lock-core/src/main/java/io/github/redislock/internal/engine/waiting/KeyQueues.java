package io.github.redislock.internal.engine.waiting;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.concurrent.Periods;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.engine.callback.Callbacks;
import io.github.redislock.internal.engine.deadlock.DeadlockWatch;
import io.github.redislock.internal.engine.lease.Failures;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import io.github.redislock.internal.engine.lease.Leases;
import io.github.redislock.internal.engine.lease.LockOptions;
import io.github.redislock.internal.engine.lease.RenewingLease;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.ProcessIdentity;
import io.github.redislock.internal.store.StoreEvents;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** A {@link KeyQueue} for each key that this process holds or awaits, and whether callers may still wait in them. */
@RequiredArgsConstructor
public final class KeyQueues implements KeyQueue.Registry {

    /** Somebody who cannot release its other keys until its wait has ended. */
    public interface Caller {
        boolean mayHoldAnyKey();

        List<LeaseHandle> leasesOf(KeyQueues lock);
    }

    private final LockSettings settings;
    private final ProcessIdentity process;
    private final LockStore store;
    private final Scheduler scheduler;
    private final Leases leases;
    private final Callbacks callbacks;

    private final Map<String, KeyQueue> queues = new ConcurrentHashMap<>();
    private volatile boolean draining;
    private volatile boolean closed;

    /**
     * The one way in.
     *
     * @param caller null if it goes on meanwhile
     */
    public Wait acquire(List<String> keys, LockOptions options, long waitNanos, @Nullable Caller caller) {
        if (leases.isFull()
                || (queues.size() + keys.size() > Leases.LIMIT
                        && !queues.keySet().containsAll(keys))) {
            return Wait.refused(Failures.overloaded(keys.get(0)));
        }
        long deadline = scheduler.now() + waitNanos;
        long answerBy = deadline + Periods.answerNanos(settings);
        Wait wait = keys.size() == 1
                ? enqueue(keys.get(0), options, deadline, answerBy)
                : new AllOfAcquisition(this::enqueue, scheduler, keys, options, deadline, answerBy).start();
        if (waitNanos > 0 && !wait.isDone() && (keys.size() > 1 || (caller != null && caller.mayHoldAnyKey()))) {
            DeadlockWatch watch = new DeadlockWatch(
                    store,
                    scheduler,
                    process,
                    wait,
                    options.mode(),
                    () -> caller == null ? List.of() : caller.leasesOf(this));
            watch.start();
            wait.whenComplete((handles, failure) -> watch.stop());
        }
        return wait;
    }

    public void wake(String key) {
        KeyQueue queue = queues.get(key);
        if (queue != null) {
            queue.wake();
        }
    }

    public void granted(String key, String owner, StoreEvents.Offer offer) {
        KeyQueue queue = queues.get(key);
        if (queue == null || !queue.granted(owner, offer)) {
            leases.disown(key, owner);
        }
    }

    public void wakeAll() {
        queues.values().forEach(KeyQueue::wake);
    }

    public List<RenewingLease> leasesOn(String key) {
        KeyQueue queue = queues.get(key);
        return queue == null ? List.of() : queue.leases();
    }

    public Stream<RenewingLease> allLeases() {
        return queues.values().stream().flatMap(queue -> queue.leases().stream());
    }

    public int holders() {
        return leases.count();
    }

    public int waiters() {
        return queues.values().stream().mapToInt(KeyQueue::waiting).sum();
    }

    public boolean isEmpty() {
        return queues.isEmpty();
    }

    /** Fails the waiters, and lets no call wait until {@link #resume}. */
    public void drain() {
        draining = true;
        dismissWaiters(Long.MIN_VALUE);
    }

    /** Fails the waiters whose deadline is after an instant. */
    public void dismissWaiters(long instant) {
        queues.values().forEach(queue -> queue.dismissWaiters(instant));
    }

    public boolean hasWorkFrom(long instant) {
        return queues.values().stream().anyMatch(queue -> queue.hasWorkFrom(instant));
    }

    public void resume() {
        draining = closed;
    }

    public void close() {
        closed = true;
        drain();
        allLeases().forEach(lease -> lease.lose(RenewingLease.CLOSED));
    }

    @Override
    public boolean isDraining() {
        return draining;
    }

    @Override
    public boolean isClosed() {
        return closed;
    }

    @Override
    public void retire(String key, KeyQueue queue) {
        queues.remove(key, queue);
    }

    private Wait enqueue(String key, LockOptions options, long deadline, long answerBy) {
        while (true) {
            KeyQueue queue = queues.computeIfAbsent(
                    key, unused -> new KeyQueue(key, this, process, store, scheduler, leases, callbacks));
            Waiter waiter = new Waiter(key, queue::withdraw, options, deadline, answerBy, settings.commandTimeout());
            if (queue.join(waiter)) {
                return waiter;
            }
        }
    }
}
